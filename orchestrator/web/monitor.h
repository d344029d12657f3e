#pragma once

#include <memory>
#include <string>

namespace afresh {

// Serves /metrics, and /healthz, which fails once the orchestrator has stopped publishing.
class Monitor {
 public:
  explicit Monitor(const std::string& address);  // HOST:PORT. Throws SettingsError.
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  void publish(std::string metrics);

 private:
  struct Site;
  std::unique_ptr<Site> site_;
};

}  // namespace afresh
