#include "cli/spelling.h"

#include <gtest/gtest.h>

namespace afresh {
namespace {

std::optional<std::string> nearest(const std::string& word) {
  return nearest_spelling(word, {"--max-tokens", "--max-time", "--max-iterations", "run", "log"});
}

TEST(Spelling, ASlipOfTheFingersFindsTheWordThatWasMeant) {
  EXPECT_EQ(nearest("--max-tokns"), "--max-tokens");
  EXPECT_EQ(nearest("--max_time"), "--max-time");
  EXPECT_EQ(nearest("logs"), "log");
}

TEST(Spelling, TheStartOfALongWordFindsIt) {
  EXPECT_EQ(nearest("--max-iter"), "--max-iterations");
}

TEST(Spelling, NothingIsSuggestedForAWordLikeNoOther) {
  EXPECT_EQ(nearest("--colour"), std::nullopt);
  EXPECT_EQ(nearest("x"), std::nullopt);
  EXPECT_EQ(nearest_spelling("run", {}), std::nullopt);
}

}  // namespace
}  // namespace afresh
