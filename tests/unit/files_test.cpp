#include "common/files.h"

#include <gtest/gtest.h>

#include <iterator>
#include <system_error>

namespace afresh {
namespace {

TEST(ReplacingFiles, AReplacementLeavesNoDraftBehindWhetherOrNotItSucceeds) {
  for (const auto replace : {replace_file, replace_scratch_file}) {
    const TemporaryFolder folder;
    fs::create_directory(folder.path() / "folder");
    write_file(folder.path() / "file", "old");

    EXPECT_THROW(replace(folder.path() / "folder", "new"), std::system_error);
    replace(folder.path() / "file", "new");

    EXPECT_EQ(read_file(folder.path() / "file"), "new");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
  }
}

}  // namespace
}  // namespace afresh
