#include "common/wire/link.h"

#include <latch>
#include <semaphore>

#include "common/limits.h"
#include "tests/unit/wire/switchboard.h"

namespace afresh::wire_test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// What holds on the private socket and on TCP alike.
class Links : public testing::TestWithParam<Role> {
 protected:
  void answer(const Incoming& incoming) {
    board.listener().send(incoming.route, incoming.id, Done{});
  }

  Switchboard board;
  LinkOptions options = GetParam() == Role::owner ? board.as_owner() : board.as_invited(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Of, Links, testing::Values(Role::owner, Role::worker),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST_P(Links, BringEachCallerItsOwnAnswer) {
  Link link(options);
  const auto ask_often = [&](const std::string& name) {
    for (int i = 0; i < 20; ++i) EXPECT_EQ(link.call<RunName>(ListTips{{name}}).run.text, name);
  };
  board.serve(
      [&] {
        std::vector<std::jthread> callers;
        for (const auto* name : {"a", "b", "c", "d"}) callers.emplace_back(ask_often, name);
      },
      [&](const Incoming& incoming) {
        EXPECT_EQ(incoming.peer.role, GetParam());
        EXPECT_EQ(incoming.peer.name, GetParam() == Role::owner ? "local" : "worker-1");
        return RunName{{std::get<ListTips>(incoming.request).repository.text}};
      });
}

TEST_P(Links, WaitForAnOrchestratorThatIsNotUpYet) {
  board.stop();
  options.patience.reset();
  Link link(options);
  link.tell(Progress{.text = "dropped"});
  PendingCall call(link);
  board.start();
  const auto first = board.next();
  EXPECT_EQ(first.request, Request(ListTips{}));
  answer(first);
  call.finish();
}

TEST_P(Links, RepeatAnUnansweredRequestUnderItsId) {
  Link link(options);
  PendingCall call(link);
  const auto first = board.next();
  const auto second = board.next();
  EXPECT_EQ(second.id, first.id);
  answer(second);
  call.finish();
}

TEST_P(Links, CarryACallAcrossARestart) {
  std::vector<bool> changes;
  options.on_connection = [&](bool connected) { changes.push_back(connected); };
  Link link(options);
  PendingCall call(link);
  const auto before = board.next();
  board.stop();
  board.start();
  const auto after = board.next();
  EXPECT_EQ(after.id, before.id);
  answer(after);
  call.finish();
  EXPECT_THAT(changes, testing::ElementsAre(true, false, true));
}

TEST_P(Links, SpendPatienceOnlyWithoutAConnection) {
  options.patience = 1s;
  std::atomic<bool> connected = false;
  options.on_connection = [&](bool) {
    if (!connected.exchange(true)) board.listener().wake();
  };
  Link link(options);
  while (!connected) board.listener().receive(give_up);

  PendingCall call(link);
  board.next();
  const auto repeat = board.next();  // It comes later than patience would last.
  answer(repeat);
  call.finish();

  board.stop();
  EXPECT_THAT([&] { link.call<Done>(ListTips{}); },
              testing::ThrowsMessage<Unreachable>(HasSubstr("no orchestrator has answered")));
}

TEST_P(Links, LetAWaitingCallBeInterrupted) {
  Link link(options);
  PendingCall call(link);
  const auto abandoned = board.next();
  call.interrupt();
  EXPECT_THROW(call.finish(), Interrupted);
  answer(abandoned);
  EXPECT_NE(board.pass(link).id, abandoned.id);
}

TEST_P(Links, DeliverTheLastReplyOfAListenerThatCloses) {
  Link link(options);
  PendingCall call(link);
  answer(board.next());
  board.stop();
  EXPECT_NO_THROW(call.finish());
}

TEST_P(Links, DeliverWhatTheyWereToldJustBeforeClosing) {
  {
    Link link(options);
    board.pass(link);
    link.tell(Heartbeat{.draining = true});
  }
  EXPECT_EQ(board.next().request, Request(Heartbeat{.draining = true}));
}

TEST_P(Links, LoseNoLineOfABurstAndKeepItAheadOfTheNextCall) {
  Link link(options);
  board.pass(link);
  const auto line = [](std::uint64_t number) {
    return Progress{.lease = LeaseNumber{number}, .text = std::string(limits::output_bytes, 'x')};
  };
  for (std::uint64_t i = 0; i < limits::slots_per_worker; ++i) link.tell(line(i));
  const PendingCall call(link);
  for (std::uint64_t i = 0; i < limits::slots_per_worker; ++i) {
    ASSERT_TRUE(board.next().request == Request(line(i))) << i;
  }
  EXPECT_EQ(board.next().request, Request(ListTips{}));
}

TEST_P(Links, LoseNoGrantOfABurst) {
  std::latch all_sent(1);
  std::binary_semaphore all_here(0);
  std::uint64_t count = 0;
  options.on_unasked = [&](const Reply& reply) {
    all_sent.wait();
    EXPECT_EQ(std::get<Grant>(reply).lease, LeaseNumber{count});
    if (++count == limits::slots_per_worker) all_here.release();
  };
  Link link(options);
  const auto route = board.pass(link).route;
  for (std::uint64_t i = 0; i < limits::slots_per_worker; ++i) {
    board.listener().send(
        route, 0,
        Grant{.lease = LeaseNumber{i}, .needs = {std::string(limits::output_bytes, 'x')}});
  }
  all_sent.count_down();
  EXPECT_TRUE(all_here.try_acquire_for(give_up));
}

TEST_P(Links, DropWhatTheyAreToldOnceTheOrchestratorIsFarBehind) {
  Link link(options);
  board.pass(link);
  constexpr int told = 200;
  for (int i = 0; i < told; ++i) link.tell(Progress{.text = std::string(limits::mib, 'x')});
  const PendingCall call(link);
  int arrived = 0;
  while (board.next().id == 0) ++arrived;
  EXPECT_LT(arrived, told);
}

TEST_P(Links, ThrowRefusalsAndRepliesOfTheWrongKind) {
  Link link(options);
  const auto given = [&](const Reply& reply) {
    return [&, reply] {
      board.serve([&] { link.call<Tips>(ListTips{}); }, [&](const Incoming&) { return reply; });
    };
  };
  EXPECT_THAT(given(Refusal{RefusalCause::not_your_lease, "whose?"}),
              throws_refused(RefusalCause::not_your_lease, HasSubstr("whose?")));
  EXPECT_THAT(given(Done{}), throws_refused(RefusalCause::malformed, HasSubstr("wrong kind")));
}

TEST_P(Links, RefuseAnOversizedRequestEvenWithoutAnOrchestrator) {
  board.stop();
  Link link(options);
  EXPECT_THAT([&] { link.call<Done>(PutPack{.data = std::string(limits::frame_bytes, 'x')}); },
              throws_refused(RefusalCause::invalid, HasSubstr("over the limit of 8 MiB")));
}

}  // namespace
}  // namespace afresh::wire_test
