#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "common/git/repository.h"
#include "worker/workspace/private_index.h"

namespace afresh {

struct Snapshot {
  CommitId commit{};  // The parent itself when nothing changed.
  bool same_as_base{};
};

// A private checkout that is reused from task to task and from run to run, so that ignored build
// output stays warm. It borrows the objects of the worker's repository, and has its own refs, index
// and stash. afresh reads it through an index of its own, and so never obeys config or hooks that
// an agent wrote. Bytes pass unchanged both ways, whatever .gitattributes says. One thread at a
// time.
class Clone {
 public:
  // Takes the first of `folder`/0, `folder`/1, ... that no thread or process holds, and holds it
  // until destroyed. Mends whatever a killed holder left.
  Clone(Repository objects, const fs::path& folder);

  [[nodiscard]] const fs::path& files() const { return files_; }

  // For commands' TMPDIR. Empty after each check_out().
  [[nodiscard]] fs::path scratch() const;

  // Makes the files exactly `commit`'s, plus ignored ones, whatever state they are in. Files that
  // already match keep their times. The clone's own git is new: on a branch at `commit`, and clean.
  void check_out(const CommitId& commit, const std::stop_token& stop = {});

  // Commits the files as they are, less ignored ones, on top of what was last checked out. The
  // commit goes into the worker's repository.
  Snapshot snapshot(const CommitId& base, const std::string& message);

  // A short text that stays with the clone, for what has been set up in it.
  [[nodiscard]] std::string stamp() const;
  void set_stamp(std::string_view stamp);

 private:
  // Unlocks outright, as a child that another thread is just starting has a copy of the descriptor.
  struct Unlock {
    void operator()(const Descriptor* lock) const;
  };
  struct Place {
    fs::path folder;
    std::unique_ptr<Descriptor, Unlock> lock;
  };

  static Place take_free_place(const fs::path& folder);

  Repository objects_;
  Place place_;
  fs::path files_;
  PrivateIndex index_;
  CommitId checked_out_;
};

}  // namespace afresh
