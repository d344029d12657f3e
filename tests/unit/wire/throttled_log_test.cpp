#include "common/wire/throttled_log.h"

#include <gmock/gmock.h>

#include "tests/unit/wire/captured_log.h"

namespace afresh::wire_test {
namespace {

using namespace std::chrono_literals;

TEST(ThrottledLog, WritesOneLineAMinuteOnEachTopicAndCountsTheRest) {
  const CapturedLog captured;
  ThrottledLog log;
  const auto start = ThrottledLog::Clock::now();
  log.warn("a", "first", start);
  log.warn("a", "second", start + 1s);
  log.warn("b", "other", start + 2s);
  log.warn("a", "third", start + 59s);
  log.warn("a", "fourth", start + 60s);
  EXPECT_THAT(captured.lines(), testing::ElementsAre("first\n", "other\n",
                                                     "fourth (2 more like this went unlogged)\n"));
}

}  // namespace
}  // namespace afresh::wire_test
