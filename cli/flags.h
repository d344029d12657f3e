#pragma once
// The command line as it was typed. A flag that was not given is empty.

#include <string>
#include <vector>

namespace afresh {

// Which orchestrator and run a verb is about, and how it answers.
struct PlaceFlags {
  std::string directory{};
  std::string state{};
  std::string join{};
  std::string key{};
  std::string run{};
  bool json{};
};

// What `resume` may change.
struct SettingsFlags {
  std::string model{};
  std::string base_url{};
  std::string context_window{};
  std::string context_ceiling{};
  std::string price{};
  std::string agent{};
  std::string promise{};
  std::string sandbox{};
  std::vector<std::string> env{};
  std::string jobs{};
  std::string max_iterations{};
  std::string max_steps{};
  std::string max_tokens{};
  std::string max_cost{};
  std::string max_time{};
  std::string command_timeout{};
  std::string check_timeout{};
  std::string agent_timeout{};
  bool detach{};
};

struct RunFlags {
  bool loop{};
  std::string prompt{};
  std::string prompt_file{};
  std::vector<std::string> each{};
  std::string exec{};
  std::vector<std::string> checks{};
  std::string task_check{};
  std::vector<std::string> protect{};
  std::vector<std::string> require{};
  std::string setup{};
  std::string name{};
  std::string branch{};
};

struct LogFlags {
  std::string task{};
  bool full{};
  bool follow{};
};

struct ServeFlags {
  std::string listen = "tcp://127.0.0.1:7470";
  std::string http{};
  std::string lease_timeout = "30s";
};

struct WorkerFlags {
  std::string slots = "4";
  std::vector<std::string> labels{};
  std::string name{};
  std::string base_url{};
  std::string sandbox{};
  std::string cache_limit = "20G";
  std::string drain_timeout = "20s";
};

struct InviteFlags {
  std::string role{};
  std::string name{};
  std::string revoke{};
  bool list{};
};

struct GcFlags {
  std::string older_than = "30d";
  bool dry_run{};
};

}  // namespace afresh
