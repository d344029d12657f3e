#include "common/wire/socket.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/limits.h"
#include "common/random.h"

namespace afresh {
namespace {

// ZeroMQ hangs up on a longer frame without a word to either side. Up to here one is read, so
// that its refusal can name the cause.
constexpr std::int64_t hang_up_bytes = 2 * limits::frame_bytes;

// Fits the int of milliseconds that poll(2) takes.
constexpr Duration longest_wait = std::chrono::hours(24);

template <class Call>
auto despite_signals(Call call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

std::vector<zmq::message_t> receive_from(zmq::socket_t& socket) {
  std::vector<zmq::message_t> parts;
  do {
    zmq::message_t part;
    if (!despite_signals([&] { return socket.recv(part, zmq::recv_flags::dontwait); })) break;
    parts.push_back(std::move(part));
  } while (parts.back().more());
  return parts;
}

}  // namespace

Deadline deadline_in(Duration duration) {
  return Deadline::clock::now() + std::clamp(duration, Duration::zero(), longest_wait);
}

bool wait_for_any(std::span<zmq_pollitem_t> items, Deadline deadline) {
  return despite_signals([&] {
    const auto left = std::chrono::ceil<Duration>(deadline - Deadline::clock::now());
    const auto timeout = deadline == no_deadline ? Duration{-1} : std::max(left, Duration::zero());
    return zmq::poll(items.data(), items.size(), timeout) > 0;
  });
}

std::string private_endpoint(const Descriptor& folder) {
  return fmt::format("ipc:///proc/self/fd/{}/{}", folder.get(), private_socket_name);
}

Socket::Socket(zmq::context_t& context, zmq::socket_type type, int events)
    : socket_(context, type) {
  socket_.set(zmq::sockopt::linger, 0);
  socket_.set(zmq::sockopt::maxmsgsize, hang_up_bytes);
  if (events == 0) return;

  const auto endpoint = fmt::format("inproc://monitor-{:x}", random_id());
  monitor_ = zmq::socket_t(context, zmq::socket_type::pair);
  monitor_.set(zmq::sockopt::linger, 0);
  // No limit, because ZeroMQ's own thread would block on a full queue of events.
  monitor_.set(zmq::sockopt::rcvhwm, 0);
  if (zmq_socket_monitor(socket_.handle(), endpoint.c_str(), events) != 0) throw zmq::error_t();
  monitor_.connect(endpoint);
}

Socket::~Socket() {
  // ZeroMQ's thread would also block on an event that has no reader.
  if (monitor_) zmq_socket_monitor(socket_.handle(), nullptr, 0);
}

void Socket::linger(Duration duration) {
  socket_.set(zmq::sockopt::linger, static_cast<int>(duration.count()));
}

bool Socket::send(std::initializer_list<std::string_view> parts) {
  return std::ranges::all_of(parts, [&](const std::string_view& part) {
    const auto more = &part + 1 == parts.end() ? zmq::send_flags::none : zmq::send_flags::sndmore;
    return despite_signals([&] {
      return socket_.send(zmq::buffer(part), more | zmq::send_flags::dontwait).has_value();
    });
  });
}

std::vector<zmq::message_t> Socket::receive() {
  return receive_from(socket_);
}

std::optional<SocketEvent> Socket::next_event() {
  const auto parts = receive_from(monitor_);
  if (parts.empty()) return std::nullopt;
  SocketEvent event;
  const auto* bytes = parts.front().data<char>();
  std::memcpy(&event.kind, bytes, sizeof event.kind);
  std::memcpy(&event.detail, bytes + sizeof event.kind, sizeof event.detail);
  return event;
}

}  // namespace afresh

// ThreadSanitizer cannot see libzmq's lock-free queues, so it would take each message that crosses
// one for a race. This hides reports that involve libzmq, and none between afresh's own threads.
// Nor can it see the guard of the static text with which cpp-httplib ends a stream. And threads
// that compile a std::regex fill a cache of libstdc++'s without a lock, all with the same bytes.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier,readability-identifier-naming): its own name.
extern "C" const char* __tsan_default_suppressions() {
  return "called_from_lib:libzmq.so\ncalled_from_lib:libsodium.so\nrace:libzmq.so\n"
         "race:httplib::detail::send_socket\nrace:std::ctype<char>::narrow\n";
}
