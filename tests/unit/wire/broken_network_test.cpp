#include <map>
#include <set>

#include "common/wire/doorbell.h"
#include "common/wire/socket.h"
#include "tests/unit/wire/switchboard.h"

namespace afresh::wire_test {
namespace {

using namespace std::string_literals;

// A loopback port whose bytes the test handles itself.
class Port {
 public:
  Port() { stream_->bind("tcp://127.0.0.1:0"); }

  std::string address() { return stream_->get(zmq::sockopt::last_endpoint); }
  zmq::context_t& context() { return context_; }
  Socket& stream() { return stream_; }

  // A connection's name and what it sent, which is nothing when it opens and when it closes.
  std::pair<std::string, std::string> next() {
    std::array items{stream_.readable()};
    wait_for_any(items, deadline_in(give_up));
    const auto parts = stream_.receive();
    return {parts.at(0).to_string(), parts.at(1).to_string()};
  }

  // Sending nothing hangs up. The connection may be gone already.
  void send(const std::string& connection, const std::string& bytes) {
    try {
      stream_.send({connection, bytes});
    } catch (const zmq::error_t& error) {
      if (error.num() != EHOSTUNREACH) throw;
    }
  }

 private:
  zmq::context_t context_;
  Socket stream_{context_, zmq::socket_type::stream};
};

class BrokenNetwork : public testing::Test {
 protected:
  BrokenNetwork() { options.address = port.address(); }

  static void expect_still_waiting(PendingCall& call) {
    call.interrupt();
    EXPECT_THROW(call.finish(), Interrupted);
  }

  Switchboard board;
  Port port;
  LinkOptions options = board.as_invited(Role::worker);
};

TEST_F(BrokenNetwork, AProxyWithNothingBehindItIsNoRefusal) {
  Link link(options);
  PendingCall call(link);
  for (std::set<std::string> seen; seen.size() < 10;) {
    const auto connection = port.next().first;
    if (seen.insert(connection).second) port.send(connection, "");
  }
  expect_still_waiting(call);
}

TEST_F(BrokenNetwork, AnOrchestratorThatKeepsDyingInMidHandshakeIsNoRefusal) {
  const auto signature = "\xff\0\0\0\0\0\0\0\x01\x7f"s;
  const auto rest_of_greeting = "\x03\x01"s + "CURVE" + std::string(47, '\0');
  Link link(options);
  PendingCall call(link);
  std::map<std::string, std::string> heard;
  std::set<std::string> dead;
  for (int deaths = 0; deaths < 8;) {
    const auto [connection, bytes] = port.next();
    if (dead.contains(connection)) continue;
    if (!heard.contains(connection)) port.send(connection, signature);
    auto& so_far = heard[connection];
    if (so_far.empty() && !bytes.empty()) port.send(connection, rest_of_greeting);
    so_far += bytes;
    if (so_far.find("HELLO") == std::string::npos) continue;
    for (const auto& each : std::exchange(heard, {})) {
      port.send(each.first, "");
      dead.insert(each.first);
    }
    ++deaths;
  }
  expect_still_waiting(call);
}

// Joins the port's latest connection to `target`. Once `cut` is set, the one that is open then
// carries nothing more, and is not closed either.
void relay(Port& port, const std::string& target, std::atomic<bool>& cut,
           const std::stop_token& stop) {
  const Doorbell stopped;
  const std::stop_callback on_stop(stop, [&] { stopped.ring(); });
  std::set<std::string> seen;
  std::string front;
  std::string back_name;
  std::unique_ptr<Socket> back;
  while (!stop.stop_requested()) {
    std::vector items{stopped.rung(), port.stream().readable()};
    if (back) items.push_back(back->readable());
    wait_for_any(items, no_deadline);
    if (cut.exchange(false)) back.reset();
    if (back && items.back().revents != 0) port.send(front, back->receive().at(1).to_string());
    if (items[1].revents == 0) continue;
    const auto [connection, bytes] = port.next();
    if (seen.insert(connection).second) {
      front = connection;
      back = std::make_unique<Socket>(port.context(), zmq::socket_type::stream);
      (*back)->connect(target);
      std::array connected{back->readable()};
      wait_for_any(connected, deadline_in(give_up));
      back_name = back->receive().at(0).to_string();
    } else if (back && connection == front) {
      back->send({back_name, bytes});
    }
  }
}

TEST_F(BrokenNetwork, AConnectionThatFallsSilentIsReplaced) {
  std::atomic<bool> cut = false;
  const std::jthread relaying([&, target = board.listener().address()](
                                  const std::stop_token& stop) { relay(port, target, cut, stop); });
  Link link(options);
  const auto before = board.pass(link).route;
  cut = true;
  PendingCall call(link);
  const auto after = board.next();
  EXPECT_NE(after.route.connection, before.connection);
  board.listener().send(after.route, after.id, Done{});
  call.finish();
}

}  // namespace
}  // namespace afresh::wire_test
