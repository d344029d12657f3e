#pragma once
// A user in a repository of three files, and the words that stories about them are told in.

#include <gtest/gtest.h>

#include "tests/support/eventually.h"
#include "tests/support/program.h"
#include "tests/support/scratch_repository.h"
#include "tests/support/scripted_model.h"

namespace afresh {

::testing::AssertionResult holds(std::string_view text, std::string_view part);

// The flags that point afresh at the model.
Words using_model(const ScriptedModel& model);

// An outside agent that runs the script, and claims success if that succeeds.
Words using_agent(const std::string& script);

// A worker's whole iteration in one reply.
ScriptedReply run_and_claim(std::string_view command, std::string_view summary = "Finished.");

class Story : public ::testing::Test {
 protected:
  // Commits a.txt, b.txt and c.txt, each with the line "old".
  Story();

  // Both add --json.
  [[nodiscard]] Program start(const Words& arguments) const;
  Exit afresh(const Words& arguments) const { return start(arguments).wait(); }

  // Less one final newline.
  [[nodiscard]] std::string file_at(const std::string& revision, const std::string& path) const;
  [[nodiscard]] Words files_at(const std::string& revision) const;
  // From the trailers of the branch's commits, sorted.
  [[nodiscard]] Words landed_tasks(const std::string& branch = "afresh/r1") const;

  // A file outside the repository, through which a test and a run's commands signal each other. Its
  // folder is the only one that the sandbox is told to allow.
  [[nodiscard]] std::string mark(const std::string& name) const { return marks_.path() / name; }
  void set_mark(const std::string& name) const { write_file(mark(name), ""); }
  [[nodiscard]] Words lines_of_mark(const std::string& name) const;
  // A shell command that sets the mark `reached`, and then waits for the mark "go".
  [[nodiscard]] std::string hold_at(const std::string& reached) const;
  // The arguments of a run that lands a.txt, and then holds with b.txt changed.
  [[nodiscard]] Words held_run() const;
  // Waits until that run has got so far.
  [[nodiscard]] bool is_held(Program& run) const;

  // The command lines of all processes at work in the user's home folder or repository.
  [[nodiscard]] Words processes() const;
  // Those of afresh's files in the user's home folder or repository that hold the text.
  [[nodiscard]] Words files_holding(std::string_view text) const;

  ScratchRepository repository;
  User user{repository.path()};
  std::string base;

 private:
  TemporaryFolder marks_;
};

}  // namespace afresh
