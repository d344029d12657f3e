#include "tests/unit/wire/switchboard.h"

namespace afresh::wire_test {

Switchboard::Switchboard(std::string address) : address_(std::move(address)) {
  start();
}

void Switchboard::start() {
  listener_ = std::make_unique<Listener>(
      ListenerOptions{folder(), address_, invitations_.server_key(),
                      [this](const std::string& key) { return invitations_.identify(key); }});
  address_ = listener_->address();
}

void Switchboard::stop() {
  listener_.reset();
  arrived_.clear();
}

LinkOptions Switchboard::as_owner() const {
  return {.socket_folder = folder(), .patience = give_up};
}

LinkOptions Switchboard::as_invited(Role role) const {
  return {.address = address_, .key = invitations_.invite(role, ""), .patience = give_up};
}

Incoming Switchboard::next() {
  const auto deadline = std::chrono::steady_clock::now() + give_up;
  while (arrived_.empty()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("no request came");
    std::ranges::move(listener_->receive(give_up), std::back_inserter(arrived_));
  }
  auto first = std::move(arrived_.front());
  arrived_.pop_front();
  return first;
}

Incoming Switchboard::pass(Link& link, const Request& request) {
  Incoming seen;
  serve([&] { link.call<Done>(request); },
        [&](const Incoming& incoming) {
          seen = incoming;
          return Done{};
        });
  return seen;
}

PendingCall::PendingCall(Link& link, Request request) {
  std::packaged_task task([&link, request = std::move(request)](const std::stop_token& stop) {
    link.call<Done>(request, stop);
  });
  result_ = task.get_future();
  thread_ = std::jthread(std::move(task));
}

void PendingCall::finish() {
  if (result_.wait_for(give_up) == std::future_status::timeout) interrupt();
  thread_.join();
  result_.get();
}

}  // namespace afresh::wire_test
