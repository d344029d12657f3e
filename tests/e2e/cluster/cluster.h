#pragma once
// An orchestrator and its workers as separate processes, joined over loopback TCP.

#include <list>

#include "tests/e2e/story.h"

namespace afresh {

class Cluster : public Story {
 protected:
  // Starts the orchestrator, and invites "pool" as a worker and "ada" as a client.
  Cluster();

  // Each starts again on the same address, if it has run before.
  void serve(const Words& flags = {"--lease-timeout", "10m"});
  Program& add_worker(const std::string& name, const Words& flags = {});

  void kill_server();

  // Returns the key file's path.
  std::string invite(const std::string& role, const std::string& name) const;

  // The flags that make a verb ada's.
  [[nodiscard]] Words join() const { return {"--join", address, "--key", client_key}; }

  // What `afresh workers` prints.
  [[nodiscard]] std::string pool() const;

  User admin;  // Owns the orchestrator and the workers, and cannot see the repository.
  std::string state = admin.home() / "server";
  std::string address = "tcp://127.0.0.1:0";
  std::string worker_key;
  std::string client_key;
  std::optional<Program> server;

 private:
  std::list<Program> workers_;
};

}  // namespace afresh
