#include "cli/local_state.h"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <map>

#include "common/errors.h"
#include "orchestrator/server/state_folder.h"

namespace afresh {
namespace {

// In a run's folder: the repository that it belongs to. Its time is the run's start.
constexpr const char* owner_file = "repository";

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

RunId LocalState::reserve(const RunId& name, std::uint32_t first_number) const {
  make_private_folder(root_);
  make_private_folder(root_ / "runs");
  auto run = name;
  for (std::uint64_t number = first_number;; ++number) {
    if (name.empty()) run.text = fmt::format("r{}", number);
    if (fs::create_directory(folder_of(run))) break;
    if (name.empty()) continue;
    if (fs::exists(folder_of(run) / state_folder::store)) {
      throw SettingsError(
          fmt::format("there is a run named {0} already. Choose another --name, or go on with "
                      "`afresh resume --run {0}`.",
                      name.text));
    }
    break;  // Killed before it had a store.
  }
  replace_file(folder_of(run) / owner_file, owner_.native());
  return run;
}

std::vector<RunId> LocalState::runs() const {
  std::multimap<fs::file_time_type, RunId> by_start;
  std::error_code no_runs_yet;
  for (const auto& entry : fs::directory_iterator(root_ / "runs", no_runs_yet)) {
    const auto owner = entry.path() / owner_file;
    if (!fs::exists(entry.path() / state_folder::store) || !fs::exists(owner) ||
        read_file(owner) != owner_)
      continue;
    by_start.emplace(fs::last_write_time(owner), RunId{entry.path().filename()});
  }
  std::vector<RunId> ids;
  ids.reserve(by_start.size());
  for (const auto& [start, id] : by_start) ids.push_back(id);
  return ids;
}

RunId LocalState::find(const RunId& name) const {
  if (!name.empty() && fs::exists(folder_of(name) / state_folder::store)) return name;
  const auto all = runs();
  if (all.empty()) {
    throw SettingsError(
        "this repository has no run yet. Start one with `afresh run` or `afresh loop`, or say "
        "where "
        "it is with --state or --join.");
  }
  if (name.empty()) return all.back();
  throw SettingsError(
      fmt::format("there is no run named {}. The latest is {}.", name.text, all.back().text));
}

}  // namespace afresh
