#include "cli/local_state.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <boost/crc.hpp>
#include <map>

#include "common/errors.h"
#include "orchestrator/landing/vault.h"
#include "orchestrator/server/state_folder.h"
#include "worker/workspace/cache.h"

namespace afresh {
namespace {

// In a run's folder: the repository that it belongs to. Its time is the run's start.
constexpr const char* owner_file = "repository";
// Locked by the process that starts the run.
constexpr const char* claim_file = "claim";

// So that what runs share is not removed just as a new one starts.
Descriptor wait_for_turn(const fs::path& root) {
  auto folder = Descriptor::open(root / "runs", O_RDONLY);
  ::flock(folder.get(), LOCK_EX);
  return folder;
}

fs::path default_root(const fs::path& home) {
  auto environment = current_environment();
  fs::path base = environment["XDG_STATE_HOME"];
  if (!base.is_absolute()) base = fs::path(environment["HOME"]) / ".local/state";
  if (!base.is_absolute()) {
    throw SettingsError(
        "HOME is not set, so there is no place for the run's state. Give --state DIR.");
  }
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> hash;
  hash.process_bytes(home.c_str(), home.native().size());
  const auto name = (home.filename() == ".git" ? home.parent_path() : home).filename();
  return base / "afresh" / fmt::format("{:.40}-{:012x}", name.string(), hash.checksum() >> 16U);
}

}  // namespace

LocalState::LocalState(const Checkout& checkout, const std::string& chosen)
    : root_(chosen.empty() ? default_root(checkout.home()) : fs::absolute(chosen)),
      owner_(checkout.home()) {}

Reservation LocalState::reserve(const RunId& name, std::uint32_t first_number) const {
  try {
    make_private_folder(root_);
    make_private_folder(root_ / "runs");
  } catch (const std::system_error& error) {
    throw SettingsError(
        fmt::format("runs cannot be kept in {}: {}. Name another folder with --state DIR.",
                    root_.string(), error.code().message()));
  }
  const auto turn = wait_for_turn(root_);
  for (std::uint64_t number = first_number;; ++number) {
    const auto run = name.empty() ? RunId{fmt::format("r{}", number)} : name;
    fs::create_directory(folder_of(run));
    if (auto claim = try_lock(folder_of(run) / claim_file); claim && !is_published(run)) {
      fs::remove_all(folder_of(run) / state_folder::store);  // Of a start that was killed.
      return {run, std::move(*claim)};
    }
    if (name.empty()) continue;
    throw SettingsError(
        fmt::format("there is a run named {0} already. Choose another --name, or go on with "
                    "`afresh resume --run {0}`.",
                    name.text));
  }
}

void LocalState::publish(const RunId& run) const {
  replace_file(folder_of(run) / owner_file, owner_.native());
}

void LocalState::discard(const RunId& run, const RepositoryId& repository) const {
  const auto turn = wait_for_turn(root_);
  fs::remove_all(folder_of(run));
  const Vault vault(repositories());
  if (fs::is_empty(root_ / "runs")) {
    fs::remove_all(vault.repository(repository).git_dir());
    trim_cache(cache(), 0, {});
  } else {
    vault.refs(repository, run).erase();
  }
}

bool LocalState::is_published(const RunId& run) const {
  return fs::exists(folder_of(run) / owner_file);
}

std::vector<RunId> LocalState::runs() const {
  std::multimap<fs::file_time_type, RunId> by_start;
  std::error_code no_runs_yet;
  for (const auto& entry : fs::directory_iterator(root_ / "runs", no_runs_yet)) {
    const auto owner = entry.path() / owner_file;
    if (!fs::exists(owner) || read_file(owner) != owner_) continue;
    by_start.emplace(fs::last_write_time(owner), RunId{entry.path().filename()});
  }
  std::vector<RunId> ids;
  ids.reserve(by_start.size());
  for (const auto& [start, id] : by_start) ids.push_back(id);
  return ids;
}

RunId LocalState::find(const RunId& name) const {
  if (!name.empty() && is_published(name)) return name;
  const auto all = runs();
  if (all.empty()) {
    throw SettingsError(
        "this repository has no run yet. Start one with `afresh run` or `afresh loop`, or say "
        "where it is with --state or --join.");
  }
  if (name.empty()) return all.back();
  throw SettingsError(
      fmt::format("there is no run named {}. The latest is {}.", name.text, all.back().text));
}

}  // namespace afresh
