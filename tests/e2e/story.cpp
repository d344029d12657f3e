#include "tests/e2e/story.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text/text.h"

namespace afresh {
namespace {

Words lines_of(const std::string& text, char separator = '\n') {
  auto lines = split(text, separator);
  std::erase(lines, "");
  return lines;
}

}  // namespace

::testing::AssertionResult holds(std::string_view text, std::string_view part) {
  return ::testing::AssertionResult(text.find(part) != std::string_view::npos)
         << "looking for \"" << part << "\" in:\n"
         << text;
}

Words using_model(const ScriptedModel& model) {
  return {"--model", "compatible/scripted", "--base-url", model.url()};
}

Words using_agent(const std::string& script) {
  return {"--agent", fmt::format("({}) && echo '<promise>DONE</promise>'", script)};
}

ScriptedReply run_and_claim(std::string_view command, std::string_view summary) {
  return {.calls = {call::bash(command), call::finish("done", summary)}};
}

Story::Story() {
  user.allow(marks_.path());
  for (const auto* name : {"a.txt", "b.txt", "c.txt"}) repository.write(name, "old\n");
  base = repository.commit("Start").text;
}

Program Story::start(const Words& arguments) const {
  return user.start(arguments + Words{"--json"});
}

std::string Story::file_at(const std::string& revision, const std::string& path) const {
  // To git, an empty revision would mean the index.
  if (revision.empty()) throw std::invalid_argument("no revision is named for " + path);
  return repository.git({"cat-file", "blob", revision + ":" + path});
}

Words Story::files_at(const std::string& revision) const {
  return lines_of(repository.git({"ls-tree", "-r", "-z", "--name-only", revision}), '\0');
}

Words Story::landed_tasks(const std::string& branch) const {
  auto ids =
      lines_of(repository.git({"log", "--format=%(trailers:key=Afresh-Task,valueonly)", branch}));
  std::ranges::sort(ids);
  return ids;
}

Words Story::lines_of_mark(const std::string& name) const {
  return fs::exists(mark(name)) ? lines_of(read_file(mark(name))) : Words{};
}

std::string Story::hold_at(const std::string& reached) const {
  return fmt::format("touch {}; until [ -e {} ]; do sleep 0.05; done", mark(reached), mark("go"));
}

Words Story::held_run() const {
  return {"run", "--each", "[ab].txt", "--exec",
          "echo new > {file}; [ {file} = a.txt ] || { " + hold_at("held") + "; }"};
}

bool Story::is_held(Program& run) const {
  return run.prints("a.txt: done") && appears(mark("held"));
}

Words Story::processes() const {
  Words found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    std::error_code gone_or_not_ours;
    const auto place = fs::read_symlink(entry.path() / "cwd", gone_or_not_ours).string();
    if (!place.starts_with(user.home().native()) && !place.starts_with(repository.path().native()))
      continue;
    try {
      found.push_back(replace_all(read_file(entry.path() / "cmdline"), {"\0", 1}, " "));
    } catch (const std::system_error&) {
      continue;  // It has just ended.
    }
  }
  return found;
}

Words Story::files_holding(std::string_view text) const {
  Words found;
  for (const auto& folder : {user.home(), repository.path()}) {
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file() && holds(read_file(entry.path()), text))
        found.push_back(entry.path());
    }
  }
  return found;
}

}  // namespace afresh
