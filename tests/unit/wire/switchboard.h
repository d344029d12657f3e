#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <future>

#include "common/errors.h"
#include "common/wire/link.h"
#include "common/wire/listener.h"
#include "orchestrator/server/invitations.h"

namespace afresh::wire_test {

// How long a test waits for an event before it fails.
constexpr Duration give_up = std::chrono::seconds(60);

// A listener with real invitations, driven by the test's own thread.
class Switchboard {
 public:
  explicit Switchboard(std::string address = "tcp://127.0.0.1:0");

  // A listener that starts again has the same address.
  void start();
  void stop();

  Listener& listener() { return *listener_; }
  [[nodiscard]] const Invitations& invitations() const { return invitations_; }
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

  [[nodiscard]] LinkOptions as_owner() const;
  [[nodiscard]] LinkOptions as_invited(Role role) const;

  // The next request that gets past the listener.
  Incoming next();

  // Runs `peers` on another thread and returns its result. Meanwhile each request is answered.
  template <class Peers>
  auto serve(Peers peers, const std::function<Reply(const Incoming&)>& answer = just_done) {
    std::packaged_task task(std::move(peers));
    auto result = task.get_future();
    std::atomic<bool> finished = false;
    const std::jthread thread([&] {
      task();
      finished = true;
      listener_->wake();
    });
    while (!finished) {
      for (const auto& each : listener_->receive(give_up)) {
        auto reply = answer(each);
        if (each.id != 0) listener_->send(each.route, each.id, std::move(reply));
      }
    }
    return result.get();
  }

  // Sends one request over the link, answers it with Done, and returns it as it arrived.
  Incoming pass(Link& link, const Request& request = ListTips{});

 private:
  static Reply just_done(const Incoming& /*request*/) { return Done{}; }

  TemporaryFolder folder_;
  Invitations invitations_{folder_.path()};
  std::string address_;
  std::unique_ptr<Listener> listener_;
  std::deque<Incoming> arrived_;
};

// A call that goes on while the test does. It is interrupted if it outlives this object.
class PendingCall {
 public:
  explicit PendingCall(Link& link, Request request = ListTips{});

  void interrupt() { thread_.request_stop(); }
  void finish();  // Throws what the call threw.

 private:
  std::future<void> result_;
  std::jthread thread_;
};

template <class Text>
auto throws_refused(RefusalCause cause, const Text& text) {
  return testing::Throws<Refused>(testing::AllOf(testing::Field(&Refused::cause, cause),
                                                 testing::Property(&Refused::what, text)));
}

inline auto throws_settings_error(const std::string& words) {
  return testing::ThrowsMessage<SettingsError>(testing::HasSubstr(words));
}

}  // namespace afresh::wire_test
