#include "tests/support/scripted_model.h"

#include <fmt/format.h>
#include <httplib.h>
#include <sys/socket.h>

#include <latch>
#include <mutex>
#include <thread>

#include "tests/support/chat_format.h"

namespace afresh {
namespace {

// A pool would make a script that waits for N requests at once depend on the pool's size.
class ThreadForEachConnection : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> serve) override {
    std::erase_if(connections_,
                  [](const Connection& connection) { return connection.over.load(); });
    auto& connection = connections_.emplace_back();
    connection.thread = std::jthread([&connection, serve = std::move(serve)] {
      serve();
      connection.over = true;
    });
  }

  void shutdown() override { connections_.clear(); }

 private:
  struct Connection {
    std::atomic<bool> over;
    std::jthread thread;
  };
  std::list<Connection> connections_;
};

}  // namespace

class ScriptedModel::Server {
 public:
  explicit Server(ModelScript script) : script_(std::move(script)) {
    http_.Post("/v1/chat/completions",
               [this](const auto& request, auto& response) { answer(request, response); });
    // The destructor would have to wait for idle connections.
    http_.set_keep_alive_max_count(1);
    http_.set_tcp_nodelay(true);
    // This replaces httplib's SO_REUSEPORT, under which two tests could share a port.
    http_.set_socket_options([this](int socket) { socket_ = socket; });
    http_.new_task_queue = [this] {
      listening_.count_down();
      return new ThreadForEachConnection;
    };
    port_ = http_.bind_to_any_port("127.0.0.1");
    // httplib's backlog of 5 would make a burst of workers wait for retransmissions.
    if (port_ < 0 || ::listen(socket_, SOMAXCONN) != 0) throw std::runtime_error("cannot listen");
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    listening_.wait();
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  ~Server() {
    closing_.count_down();
    http_.stop();
  }

  int port() const { return port_; }

  std::vector<ModelRequest> requests() const {
    const std::scoped_lock lock(mutex_);
    return requests_;
  }

  std::vector<std::string> refusals() const {
    const std::scoped_lock lock(mutex_);
    return refusals_;
  }

 private:
  void answer(const httplib::Request& http, httplib::Response& response) {
    ModelRequest request;
    try {
      request = read_chat_request(http.body);
    } catch (const std::exception& complaint) {
      refuse(complaint.what(), response);
      return;
    }
    request.authorization = http.get_header_value("Authorization");
    {
      const std::scoped_lock lock(mutex_);
      requests_.push_back(request);
    }
    send(request, script_(request), response);
  }

  void refuse(const std::string& complaint, httplib::Response& response) {
    const std::scoped_lock lock(mutex_);
    refusals_.push_back(complaint);
    response.status = 400;
    response.set_content(
        fmt::format(R"({{"error":{{"type":"invalid_request_error","message":{}}}}})",
                    json_string(complaint)),
        "application/json");
  }

  void send(const ModelRequest& request, const ScriptedReply& reply, httplib::Response& response) {
    response.status = reply.status;
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
    if (reply.status != 200 || !reply.body.empty()) {
      response.set_content(
          reply.body, reply.body.starts_with("data:") ? "text/event-stream" : "application/json");
      return;
    }
    response.set_chunked_content_provider(
        "text/event-stream", [this, events = chat_events(request, reply), fault = reply.fault](
                                 std::size_t, httplib::DataSink& sink) {
          for (const auto& event : events) sink.write(event.data(), event.size());
          if (fault == StreamFault::stall) closing_.wait();
          if (fault == StreamFault::stall || fault == StreamFault::cut) return false;
          sink.done();
          return true;
        });
  }

  ModelScript script_;
  mutable std::mutex mutex_;
  std::vector<ModelRequest> requests_;
  std::vector<std::string> refusals_;
  std::latch listening_{1};
  std::latch closing_{1};
  httplib::Server http_;
  int socket_ = -1;
  int port_ = -1;
  std::jthread thread_;
};

ScriptedModel::ScriptedModel(ModelScript script)
    : server_(std::make_unique<Server>(std::move(script))) {}

ScriptedModel::~ScriptedModel() = default;

std::string ScriptedModel::url() const {
  return fmt::format("http://127.0.0.1:{}/v1", server_->port());
}

std::vector<ModelRequest> ScriptedModel::requests() const {
  return server_->requests();
}

std::vector<std::string> ScriptedModel::refusals() const {
  return server_->refusals();
}

}  // namespace afresh
