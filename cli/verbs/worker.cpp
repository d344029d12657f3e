#include "worker/worker.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>

#include "cli/connection.h"
#include "cli/exit_status.h"
#include "cli/logging.h"
#include "cli/options/sandbox_options.h"
#include "cli/own_folder.h"
#include "cli/quantities.h"
#include "cli/signals.h"
#include "cli/verbs.h"
#include "common/errors.h"
#include "common/limits.h"
#include "common/random.h"
#include "common/sleep.h"
#include "worker/workspace/cache.h"

namespace afresh::verbs {
namespace {

struct WorkerFlags {
  std::string slots = "4";
  std::vector<std::string> labels{};
  std::string name{};
  std::string base_url{};
  SandboxFlags sandbox{};
  std::string cache_limit = "20G";
  std::string drain_timeout = "20s";
};

// Measuring clones reads every folder in them, so it is done seldom.
constexpr Duration trim_interval = std::chrono::minutes(10);
// A run between two leases is still using its repository.
constexpr Duration recent_use = std::chrono::minutes(1);

// Kept in the state folder, so that the orchestrator knows a restarted worker at once.
WorkerName name_of_worker(const fs::path& state, const std::string& chosen) {
  if (!chosen.empty()) {
    if (WorkerName name{chosen}; name.valid()) return name;
    throw SettingsError("--name takes up to 64 letters, digits, '-' and '_'.");
  }
  const auto file = state / worker_folder::name;
  if (WorkerName kept{fs::exists(file) ? read_file(file) : ""}; kept.valid()) return kept;
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const auto suffix = random_id() & 0xFFFFFFU;
  WorkerName name{fmt::format("{:.50}-{:06x}", host.data(), suffix)};
  if (!name.valid()) name.text = fmt::format("worker-{:06x}", suffix);
  replace_file(file, name.text);
  return name;
}

void keep_cache_within(const fs::path& cache, std::uint64_t max_bytes,
                       const std::stop_token& stop) {
  do {
    try {
      const auto trimmed = trim_cache(cache, max_bytes, recent_use);
      if (trimmed.freed_bytes > 0)
        spdlog::info("freed {} MiB of cache", trimmed.freed_bytes / limits::mib);
      if (trimmed.left_bytes > max_bytes) {
        spdlog::warn("repositories in use take {} MiB, over --cache-limit",
                     trimmed.left_bytes / limits::mib);
      }
    } catch (const std::exception& error) {
      spdlog::warn("cannot trim the cache: {}", error.what());
    }
  } while (sleep_for(trim_interval, stop));
}

int worker(const PlaceFlags& place, const WorkerFlags& flags) {
  const Signals signals;
  const auto floor = sandbox_floor(flags.sandbox);
  const auto state = fs::absolute(place.state);
  const auto environment = current_environment();
  const auto cache_limit = parse_bytes("--cache-limit", flags.cache_limit);
  WorkerOptions options{
      .link = cluster_link(place.join, place.key, Role::worker),
      .cache = state / worker_folder::cache,
      .slots = static_cast<std::uint32_t>(parse_count("-j", flags.slots, limits::slots_per_worker)),
      .labels = flags.labels,
      .machine = {environment, access_from(environment, flags.base_url)},
      .drain_timeout = parse_duration("--drain-timeout", flags.drain_timeout)};
  const auto lock = own_folder(state);
  options.name = name_of_worker(state, flags.name);
  auto& sandbox = options.machine.sandbox;
  sandbox = SandboxHost(environment, floor, {state, place.key}, options.name.text);
  const Sandbox usual_run{.mode = SandboxMode::automatic};
  const bool can_sandbox = sandbox.rules_for(usual_run).mode == SandboxMode::on;
  const auto alive = state / worker_folder::alive;
  write_file(alive, "");
  fs::last_write_time(alive, fs::file_time_type::clock::now() - std::chrono::hours(24));
  options.on_welcome = [&] {
    std::error_code ignored;
    fs::last_write_time(alive, fs::file_time_type::clock::now(), ignored);
  };
  log_to_stderr();
  spdlog::info("worker {} with {} slots, joining {}", options.name.text, options.slots, place.join);
  if (!can_sandbox && flags.sandbox.mode != "off") spdlog::warn(sandbox.warning_for(usual_run));
  const std::jthread janitor(
      [&](const std::stop_token& stop) { keep_cache_within(options.cache, cache_limit, stop); });
  run_worker(options, signals.received(), {});
  spdlog::info("left the pool");
  return exit_status::done;
}

}  // namespace

void add_worker(Grammar& grammar) {
  const auto flags = std::make_shared<WorkerFlags>();
  auto verb = grammar.parser.verb(
      "worker", "Take work from an orchestrator",
      "worker --join tcp://HOST:7470 --key worker.key --state /var/lib/afresh-worker -j 8",
      [&grammar, flags] { return worker(grammar.place, *flags); });
  grammar.join_flags(verb);
  grammar.state_flag(verb, "Its cached repositories and clones");
  verb.option("-j,--jobs", "N", flags->slots, "Tasks at once [4]");
  verb.option("--label", "LABEL", flags->labels, "What it offers to `run --require` (repeats)");
  verb.option("--name", "NAME", flags->name,
              "Unique among workers of one key [from the host's name]");
  verb.option("--base-url", "URL", flags->base_url, "A model server that may be sent a key")
      .or_variable("AFRESH_BASE_URL");
  verb.option("--cache-limit", "SIZE", flags->cache_limit, "Disk for cached repositories [20G]");
  verb.option("--drain-timeout", "TIME", flags->drain_timeout,
              "After SIGTERM, time for iterations to end [20s]");
  declare(verb, flags->sandbox, /*for_worker=*/true);
}

}  // namespace afresh::verbs
