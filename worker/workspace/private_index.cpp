#include "worker/workspace/private_index.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "common/limits.h"
#include "common/sha256.h"
#include "common/text/text.h"
#include "worker/workspace/reclaim.h"

namespace afresh {
namespace {

// Each round uncovers one more level of .gitignore files that hide one another.
constexpr int most_cleaning_rounds = 16;

// Told which paths differ, git reads no other tree, but it tries each of them on every file.
constexpr std::size_t most_paths_named = 32;

// The clock that dates files runs up to one tick of the kernel's behind.
constexpr std::chrono::milliseconds file_clock_lag{20};

// git refuses names such as `.GIT` and `git~1`. Leaving them out beats losing the rest of the work.
bool only_refuses_names(std::string_view errors) {
  const auto is_other_error = [](std::string_view line) {
    return line.starts_with("fatal: ") ||
           (line.starts_with("error: ") && !line.starts_with("error: invalid path ") &&
            !line.starts_with("error: unable to add "));
  };
  return errors.find("error: invalid path ") != std::string_view::npos &&
         std::ranges::none_of(split(errors, '\n'), is_other_error);
}

// Such a file has a say in what becomes of others.
bool steers_git(std::string_view path) {
  return path.ends_with(".gitignore") || path.ends_with(".gitattributes");
}

}  // namespace

std::string pattern_for(std::string_view path) {
  std::string pattern = "/";
  for (const char c : path) {
    const bool special = static_cast<unsigned char>(c) <= ' ' ||
                         std::string_view(R"(*?[\")").find(c) != std::string_view::npos;
    pattern += special ? '?' : c;
  }
  return pattern;
}

PrivateIndex::PrivateIndex(Repository objects, const fs::path& git_dir, fs::path files)
    : repository_(Repository::own(git_dir)),
      objects_(std::move(objects)),
      files_(std::move(files)) {
  fs::create_directories(git_dir / "info");
}

void PrivateIndex::set_rules(FileRules rules) {
  if (rules != rules_) survey_.reset();
  rules_ = std::move(rules);
  const auto put = [&](const char* name, const std::string& text) {
    const auto path = git_dir() / "info" / name;
    if (!fs::exists(path) || read_file(path) != text) write_file(path, text);
  };
  put("attributes", rules_.attributes);
  put("exclude", rules_.excludes);
  put("config", rules_.config);
}

GitCall PrivateIndex::call(std::vector<std::string> arguments, const std::stop_token& stop) const {
  if (!rules_.config.empty()) {
    arguments.insert(arguments.begin(),
                     {"-c", "include.path=" + (git_dir() / "info/config").string()});
  }
  return {.arguments = std::move(arguments),
          .directory = files_,
          .environment = {{"GIT_WORK_TREE", files_.string()},
                          {"GIT_OBJECT_DIRECTORY", (objects_.git_dir() / "objects").string()}},
          .stop = stop};
}

// git often only warns of what it may not read or remove. Opening up every file beforehand would
// walk all the ignored build output each time. Returns the output of both tries.
std::string PrivateIndex::insist(const GitCall& call) const {
  auto finished = repository_.try_git(call);
  if (finished.succeeded() && finished.errors.empty()) return std::move(finished.output);
  reclaim_all(files_);
  return finished.output + repository_.git(call);
}

void PrivateIndex::restore(const CommitId& commit, const std::stop_token& stop) {
  fs::remove(file() += ".lock");
  reclaim_as_folder(files_);
  if (restore_clean_files(commit, stop)) return;
  const bool is_new = fs::is_empty(files_);
  const auto folders = reclaim_tracked_paths(commit, stop);
  // Without a refresh, a file that was only touched would be written again. If it fails, the index
  // is damaged, and doing without costs only the files' times.
  if (is_new ||
      !repository_.try_git(call({"update-index", "-q", "--ignore-submodules", "--refresh"}, stop))
           .succeeded()) {
    fs::remove(file());
  }
  std::ignore = insist(call({"read-tree", "--reset", "-u", commit.text}, stop));
  if (!is_new) remove_untracked(stop);
  freeze_submodules(stop);
  // Submodules and filters make more of a file than its bytes.
  if (submodules_.empty() && rules_.config.empty()) keep(take_survey(folders, stop), commit.text);
}

// A survey holds only under the rules and beside the index that it was stored with.
std::string PrivateIndex::label_for(const std::string& revision) const {
  std::error_code none;
  return fmt::format("{} {} {}", revision,
                     fs::last_write_time(file(), none).time_since_epoch().count(),
                     sha256(rules_.attributes + '\0' + rules_.excludes + '\0' + rules_.config));
}

void PrivateIndex::keep(std::optional<Survey> survey, std::string revision) {
  surveyed_ = std::move(revision);
  if (survey && survey->settle(git_dir() / "HEAD")) survey_ = std::move(survey);
}

void PrivateIndex::store_survey() {
  if (auto survey = std::exchange(survey_, std::nullopt)) {
    survey->label = label_for(surveyed_);
    survey->store(git_dir() / "survey");
  }
}

void PrivateIndex::load_survey() {
  if (survey_) return;
  survey_ = Survey::take_from(git_dir() / "survey", files_);
  if (!survey_) return;
  surveyed_ = survey_->label.substr(0, survey_->label.find(' '));
  if (survey_->label != label_for(surveyed_)) survey_.reset();
}

// False if the files are not known to be clean. They may then be in any state.
bool PrivateIndex::restore_clean_files(const CommitId& commit, const std::stop_token& stop) {
  load_survey();
  auto survey = std::exchange(survey_, std::nullopt);
  const auto edits = survey ? survey->take_in_edits() : std::nullopt;
  if (!edits || !edits->paths.empty()) return false;
  std::vector<std::string> paths;
  for (auto& change : surveyed_ == commit.text ? std::vector<TreeChange>{}
                                               : objects_.changes(surveyed_, commit.text)) {
    if (change.after.is_submodule() || steers_git(change.path)) return false;
    paths.push_back(std::move(change.path));
  }
  if (!paths.empty()) {
    auto move = call({"read-tree", "-m", "-u", commit.text}, stop);
    if (paths.size() <= most_paths_named) {
      move = call({"--literal-pathspecs", "checkout", "--quiet", "--no-overlay", commit.text,
                   "--pathspec-from-file=-", "--pathspec-file-nul"},
                  stop);
      for (const auto& path : paths) move.input += path + '\0';
    }
    const auto moved = repository_.try_git(move);
    if (!moved.succeeded() || !moved.errors.empty() || !survey->take_in(paths)) return false;
  }
  keep(std::move(survey), commit.text);
  return true;
}

// Empty if git cannot tell. A path that is in the index counts only with `--no-index`.
std::optional<std::set<std::string>> PrivateIndex::ignored_among(
    const std::vector<std::string>& paths, GitCall check_ignore) const {
  std::set<std::string> ignored;
  if (paths.empty()) return ignored;
  check_ignore.arguments.insert(check_ignore.arguments.end(), {"-z", "--stdin"});
  // Without the dot, a name that starts with a colon would be read as a kind of pattern.
  for (const auto& path : paths) check_ignore.input += "./" + path + '\0';
  const auto answer = repository_.try_git(check_ignore);
  if (answer.exit_code > 1) return std::nullopt;
  for (const auto& path : split(answer.output, '\0')) ignored.insert(path.substr(2));
  return ignored;
}

std::optional<Survey> PrivateIndex::take_survey(const std::set<std::string>& tracked_folders,
                                                const std::stop_token& stop) const {
  return Survey::take(files_, [&](std::vector<std::string> folders) {
    auto untracked = folders;
    std::erase_if(untracked, [&](const auto& folder) { return tracked_folders.contains(folder); });
    if (const auto ignored = ignored_among(untracked, call({"check-ignore", "--no-index"}, stop)))
      std::erase_if(folders, [&](const auto& folder) { return ignored->contains(folder); });
    return folders;
  });
}

void PrivateIndex::wait_for_a_new_second(const CommitId& commit,
                                         const std::stop_token& stop) const {
  using Clock = std::chrono::system_clock;
  reclaim_as_folder(files_);
  if (fs::is_empty(files_)) return;
  const auto differing = repository_.try_git(
      call({"diff-index", "-z", "--name-only", "--ignore-submodules", commit.text, "--"}, stop));
  const auto now = Clock::to_time_t(Clock::now());
  // With a damaged index, any file may be replaced.
  auto newest = differing.succeeded() ? 0 : now;
  for (const auto& name : split(differing.output, '\0')) {
    struct stat status{};
    if (::lstat((files_ / name).c_str(), &status) == 0 && status.st_mtime <= now)
      newest = std::max(newest, status.st_mtime);
  }
  std::this_thread::sleep_for(Clock::from_time_t(newest + 1) + file_clock_lag - Clock::now());
}

void PrivateIndex::overlay(std::string_view tree, const std::stop_token& stop) {
  survey_.reset();
  set_rules({});
  fs::remove(file() += ".lock");
  reclaim_as_folder(files_);
  std::ignore = insist(call({"read-tree", "--reset", "-u", std::string(tree)}, stop));
}

// Undoes what git does not notice: a lost permission, a link in place of a folder, and a repository
// inside a tracked folder.
std::set<std::string> PrivateIndex::reclaim_tracked_paths(const CommitId& commit,
                                                          const std::stop_token& stop) {
  submodules_.clear();
  std::set<std::string> folders;
  const auto listing = repository_.git(call({"ls-tree", "-r", "-t", "-z", commit.text}, stop));
  // A folder comes before its contents, so no path here leads through a link.
  for (const auto& entry : split(listing, '\0')) {
    const auto name = entry.substr(entry.find('\t') + 1);
    const auto path = files_ / name;
    const auto type = reclaim(path);
    constexpr std::string_view link = "160000 commit ";
    if (entry.starts_with(link)) {
      submodules_.push_back({name, {entry.substr(link.size(), entry.find('\t') - link.size())}});
    }
    if (!entry.starts_with("040000")) continue;
    folders.insert(name);
    if (type == fs::file_type::symlink) fs::remove(path);
    if (type == fs::file_type::directory) remove_by_force(path / ".git");
  }
  return folders;
}

void PrivateIndex::remove_untracked(const std::stop_token& stop) const {
  // Once an untracked .gitignore has gone, what it covered is no longer ignored.
  for (int round = 0; round < most_cleaning_rounds; ++round) {
    if (insist(call({"clean", "-ffd"}, stop)).find(".gitignore") == std::string::npos) return;
  }
}

// Otherwise git would run inside each submodule, under that one's config, to look for changes.
void PrivateIndex::freeze_submodules(const std::stop_token& stop) const {
  if (submodules_.empty()) return;
  auto freeze = call({"update-index", "--assume-unchanged", "-z", "--stdin"}, stop);
  for (const auto& submodule : submodules_) freeze.input += submodule.path + '\0';
  repository_.git(freeze);
}

// False unless all that has happened is that files were edited or added.
bool PrivateIndex::add_edits() {
  auto survey = std::exchange(survey_, std::nullopt);
  auto edits = survey ? survey->take_in_edits() : std::nullopt;
  if (!edits || std::ranges::any_of(edits->paths, steers_git)) return false;
  const auto stage = [&](const char* how) {
    auto update = call({"-c", "core.fsyncMethod=batch", "update-index", how, "-z", "--stdin"});
    for (const auto& path : edits->paths) update.input += path + '\0';
    const auto finished = repository_.try_git(update);
    return finished.succeeded() && finished.errors.empty();
  };
  if (!edits->paths.empty() && (edits->some_are_new || !stage("--no-add"))) {
    // Some are not in the index. Those that are ignored must stay out of it.
    const auto ignored = ignored_among(edits->paths, call({"check-ignore"}));
    if (!ignored) return false;
    std::erase_if(edits->paths, [&](const auto& path) { return ignored->contains(path); });
    if (!stage("--add")) return false;
  }
  keep(std::move(survey), repository_.git(call({"write-tree"})));
  return true;
}

void PrivateIndex::name_tree(const CommitId& commit) {
  surveyed_ = commit.text;
}

std::string PrivateIndex::write_tree() {
  fs::remove(file() += ".lock");
  reclaim_as_folder(files_);
  if (add_edits()) return surveyed_;
  while (remove_what_git_cannot_add()) {
  }
  // One sync for all the blobs: they link to nothing, so their order does not matter.
  const auto add = call({"-c", "core.fsyncMethod=batch", "add", "--all", "--ignore-errors"});
  const auto added = repository_.try_git(add);
  if (!added.succeeded() || !added.errors.empty()) {
    fs::remove(file() += ".lock");  // Left if a signal ended git, and it would hide that cause.
    reclaim_all(files_);
    const auto again = repository_.try_git(add);
    if (!again.succeeded() && !only_refuses_names(again.errors)) {
      throw GitError("git add failed: " + excerpt(again.errors, limits::failure_bytes));
    }
  }
  return repository_.git(call({"write-tree"}));
}

std::string PrivateIndex::write_tree_without(const std::vector<TreeChange>& changes) {
  survey_.reset();
  auto undo = call({"update-index", "-z", "--index-info"});
  for (const auto& change : changes) undo.input += index_record(change.path, change.before);
  repository_.git(undo);
  return repository_.git(call({"write-tree"}));
}

std::vector<std::string> PrivateIndex::tracked(const std::string& pathspec) const {
  return split(repository_.git(call({"ls-files", "-z", "--", pathspec})), '\0');
}

std::vector<std::string> PrivateIndex::strays() const {
  return split(insist(call({"ls-files", "-z", "--others", "--directory", "--no-empty-directory",
                            "--modified", "--exclude-standard"})),
               '\0');
}

std::vector<std::string> PrivateIndex::nested_repositories() const {
  auto names = split(insist(call({"ls-files", "-z", "--others", "--exclude-standard"})), '\0');
  std::erase_if(names, [](const std::string& name) { return !name.ends_with('/'); });
  for (auto& name : names) name.pop_back();
  return names;
}

// A nested repository would become a link to a commit that nobody else has, and a pipe in place of
// a tracked file is an error. True if a repository went, as it may have hidden another.
bool PrivateIndex::remove_what_git_cannot_add() const {
  const auto changed =
      insist(call({"ls-files", "-z", "--others", "--modified", "--exclude-standard"}));
  bool uncovered = false;
  for (const auto& name : split(changed, '\0')) {
    const auto path = files_ / name.substr(0, name.find_last_not_of('/') + 1);
    std::error_code gone;
    const auto status = fs::symlink_status(path, gone);
    if (!fs::is_directory(status) && !fs::is_other(status)) continue;
    if (fs::canonical(path) != path) continue;  // It lies beyond a link, so it is not ours.
    if (fs::is_other(status)) {
      fs::remove(path);
    } else if (reclaim(path) == fs::file_type::directory && remove_by_force(path / ".git")) {
      uncovered = true;
    }
  }
  return uncovered;
}

}  // namespace afresh
