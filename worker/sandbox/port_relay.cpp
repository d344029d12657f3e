#include "worker/sandbox/port_relay.h"

#include <fcntl.h>

#include <array>
#include <thread>
#include <utility>
// Boost 1.81 needs <utility> first.
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

namespace afresh {
namespace {

namespace asio = boost::asio;
using asio::use_awaitable;
using asio::ip::tcp;

// Each takes two of afresh's own descriptors.
constexpr long most_connections = 128;
// As when afresh is out of descriptors for a moment.
constexpr std::chrono::milliseconds pause_after_failure{100};

struct Pair {
  tcp::socket inner;
  tcp::socket outer;
  std::shared_ptr<bool> ticket;  // Counts the connections.
};

// Either side may go on sending after the other has finished.
asio::awaitable<void> pump(std::shared_ptr<Pair> pair, bool outward) {
  auto& from = outward ? pair->inner : pair->outer;
  auto& to = outward ? pair->outer : pair->inner;
  std::array<char, 16384> block{};
  try {
    for (;;) {
      const auto count = co_await from.async_read_some(asio::buffer(block), use_awaitable);
      co_await asio::async_write(to, asio::buffer(block, count), use_awaitable);
    }
  } catch (const boost::system::system_error&) {
    boost::system::error_code gone;
    std::ignore = to.shutdown(tcp::socket::shutdown_send, gone);
  }
}

asio::awaitable<void> join(std::shared_ptr<Pair> pair, std::uint16_t port) {
  const std::array<tcp::endpoint, 2> loopback{
      {{asio::ip::address_v4::loopback(), port}, {asio::ip::address_v6::loopback(), port}}};
  co_await asio::async_connect(pair->outer, loopback, use_awaitable);
  for (auto* socket : {&pair->inner, &pair->outer}) socket->set_option(tcp::no_delay(true));
  for (const bool outward : {true, false}) {
    asio::co_spawn(pair->inner.get_executor(), pump(pair, outward), asio::detached);
  }
}

asio::awaitable<void> admit(tcp::acceptor door, std::uint16_t port) {
  const auto executor = door.get_executor();
  const auto ticket = std::make_shared<bool>();
  for (;;) {
    boost::system::error_code failure;
    auto inner = co_await door.async_accept(asio::redirect_error(use_awaitable, failure));
    if (failure) {
      asio::steady_timer pause(executor, pause_after_failure);
      co_await pause.async_wait(use_awaitable);
      continue;
    }
    if (ticket.use_count() > most_connections) continue;
    auto pair = std::make_shared<Pair>(Pair{std::move(inner), tcp::socket(executor), ticket});
    asio::co_spawn(executor, join(std::move(pair), port), asio::detached);
  }
}

}  // namespace

struct PortRelay::Loop {
  asio::io_context context;
  std::jthread thread{[this] {
    const auto busy = asio::make_work_guard(context);
    context.run();
  }};
};

PortRelay::PortRelay() : loop_(std::make_unique<Loop>()) {}

PortRelay::~PortRelay() {
  loop_->context.stop();
}

void PortRelay::add(const Confinement& network, std::uint16_t port) {
  const auto socket = tcp_socket_in(network, AF_INET);
  tcp::acceptor door(loop_->context, tcp::v4(), ::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
  door.bind({asio::ip::address_v4::loopback(), port});
  door.listen();
  asio::co_spawn(loop_->context, admit(std::move(door), port), asio::detached);
}

}  // namespace afresh
