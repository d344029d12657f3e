#include "orchestrator/web/http_listener.h"

namespace afresh {

HttpListener::HttpListener(std::size_t threads) {
  server_.new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
  server_.set_keep_alive_max_count(1);
  // In place of the library's default, SO_REUSEPORT.
  server_.set_socket_options([](socket_t socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
}

void HttpListener::start() {
  thread_ = std::jthread([this] { server_.listen_after_bind(); });
  // Until then stop() would do nothing.
  while (!server_.is_running()) std::this_thread::yield();
}

void HttpListener::stop() {
  if (!thread_.joinable()) return;
  server_.stop();
  thread_.join();
}

}  // namespace afresh
