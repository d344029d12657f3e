#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "common/files.h"
#include "schemas/ids.h"

namespace afresh {

struct ServerOptions {
  enum class Mode : std::uint8_t {
    cluster,  // Takes up its runs, and waits for the workers that held their leases.
    local,    // The same, but its workers died with the last process that held the store.
    upkeep,   // Answers requests, and leaves runs as they are.
    inspect,  // The same, and writes nothing. It alone needs no lock.
  };
  Mode mode{};
  fs::path state{};
  fs::path repositories{};
  fs::path socket_folder{};
  std::string listen{};  // tcp://HOST:PORT for invited peers, if not empty.
  std::string http{};    // HOST:PORT for /healthz and /metrics, if not empty.
  Duration lease_timeout = std::chrono::seconds(30);
};

// An orchestrator. The caller holds the state folder's lock for as long as it lives.
class Server {
 public:
  explicit Server(const ServerOptions& options);  // Throws StoreError or SettingsError.
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  [[nodiscard]] std::string address() const;

  // Until `stop` fires. Throws StoreError if a write fails: nothing that depended on the write has
  // happened, and the server is of no further use.
  void run(const std::stop_token& stop);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace afresh
