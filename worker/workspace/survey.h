#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/files.h"

namespace afresh {

// What stat(2) said of all that a clone held when it was last known to be clean. One pass over
// that tells whether anything has happened since, where git and the search for what git does not
// notice take four. It leaves out the clone's own .git, and the insides of ignored folders.
class Survey {
 public:
  // Given folders, returns those that are worth entering. A path has no slash at either end.
  using Chooser = std::function<std::vector<std::string>(std::vector<std::string>)>;

  struct Edits {
    std::vector<std::string> paths;
    bool some_are_new = false;
  };

  // Looks at all that `root` holds now. Empty if some of it cannot be read.
  static std::optional<Survey> take(const fs::path& root, const Chooser& choose);

  // Empty unless the file holds a whole survey. It removes the file, so that none outlives a change
  // that is cut short.
  static std::optional<Survey> take_from(const fs::path& file, const fs::path& root);

  void store(const fs::path& file) const;

  // Call before anyone else may touch the files. Returns once any change would get a later time
  // than those that it holds, going by the time that `probe` gets. False if the file system's clock
  // is too coarse for that, so that the survey is of no use.
  [[nodiscard]] bool settle(const fs::path& probe) const;

  // The regular files that have been added, written to or replaced, which it takes in as they are
  // now. Empty if anything else has happened: a name went, a folder or link came, or a type or
  // permission changed.
  std::optional<Edits> take_in_edits();

  // Takes in that these files were written or removed. False if it cannot.
  bool take_in(const std::vector<std::string>& paths);

  std::string label;  // The owner's: what the files amount to.

 private:
  struct Signature {
    std::uint64_t mode{};
    std::uint64_t inode{};
    std::int64_t size{};
    std::int64_t modified{};
    std::int64_t changed{};
    bool operator==(const Signature&) const = default;
  };

  struct Entry {
    std::string name;
    Signature signature;
  };

  struct Folder {
    Signature signature;
    std::vector<Entry> entries;  // Sorted by name.
  };

  explicit Survey(fs::path root) : root_(std::move(root)) {}

  static Signature signature_of(int folder, const char* name);

  [[nodiscard]] Descriptor open(const std::string& path) const;
  bool list(const std::string& path);
  bool compare(const std::string& path, Folder& folder, Edits& edits) const;

  fs::path root_;
  std::map<std::string, Folder> folders_;  // A folder sorts before those inside it.
};

}  // namespace afresh
