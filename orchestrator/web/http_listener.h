#pragma once

#include <httplib.h>

#include <thread>

namespace afresh {

// An HTTP server on threads of its own. It takes one request on each connection, so that the unread
// body of a refused request cannot pass for the next, and shares its port with no other program.
class HttpListener {
 public:
  explicit HttpListener(std::size_t threads);
  HttpListener(const HttpListener&) = delete;
  HttpListener& operator=(const HttpListener&) = delete;
  ~HttpListener() { stop(); }

  // To be given its routes, and bound, before start().
  httplib::Server& server() { return server_; }

  void start();
  void stop();  // Returns when the last request has been answered.

 private:
  httplib::Server server_;
  std::jthread thread_;
};

}  // namespace afresh
