// What a reviewer rules on.

#include "worker/review/dossier.h"

#include <gmock/gmock.h>

#include "tests/support/recording_desk.h"
#include "tests/support/scratch_repository.h"

namespace afresh {
namespace {

TEST(Dossier, TheDiffIsNotWrittenThroughALinkThatACommandLeft) {
  const ScratchRepository repository;
  TaskOrder task{.brief = "Count on."};
  repository.write("a.txt", "one\n");
  task.base = repository.commit();
  repository.write("a.txt", "two\n");
  task.start = repository.commit();
  const TemporaryFolder scratch;
  const TemporaryFolder outside;
  write_file(outside.path() / "kept", "Mine.");
  fs::create_symlink(outside.path() / "kept", scratch.path() / "change.diff");

  RecordingDesk desk;
  Shell shell({.directory = repository.path(), .scratch = scratch.path()}, desk.stop());
  const Settings settings{};
  EXPECT_THAT(review_dossier({task, settings, "", shell, desk}, repository.repository(), 5000),
              testing::HasSubstr("+two"));
  EXPECT_EQ(read_file(outside.path() / "kept"), "Mine.");
}

}  // namespace
}  // namespace afresh
