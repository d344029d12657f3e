// Making text short and safe.

#include "common/text/text.h"

#include <gmock/gmock.h>

#include <array>
#include <random>

namespace afresh {
namespace {

TEST(Text, EachByteThatIsNotUtf8IsReplaced) {
  EXPECT_EQ(valid_utf8("a\xff\x80é\xe2\x98"), "a\uFFFD\uFFFDé\uFFFD\uFFFD");
  EXPECT_EQ(valid_utf8("\xc0\xaf😀"), "\uFFFD\uFFFD😀");
}

TEST(Text, ControlCharactersAreSpeltOut) {
  EXPECT_EQ(printable("a\x1b\t\r\n\x7f\xc2\x9b\u00a0\xc2"), "a\\x1b\t\n\\x7f\\x9b\u00a0\uFFFD");
}

TEST(Text, ACutFallsBetweenCharacters) {
  const auto text = replace_all(std::string(100, 'e'), "e", "é");
  EXPECT_EQ(excerpt(text, 33), "éééé\n[... cut ...]\néééé");
  EXPECT_EQ(excerpt(text, 5), "éé");
  EXPECT_EQ(headline(" \n" + text + "\nmore", 8), "éé...");
}

TEST(Text, ReadingOnlyTheEndsGivesTheSameExcerpt) {
  constexpr auto pieces =
      std::to_array<std::string_view>({"a", "é", "☕", "😀", "\x80", "\xf0\x9f", "\xff"});
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::string bytes;
    for (auto left = random() % 60; left > 0; --left) bytes += pieces.at(random() % pieces.size());
    const auto most = random() % 100;
    ASSERT_EQ(excerpt(bytes, most), excerpt(valid_utf8(bytes), most)) << "seed " << seed;
    ASSERT_EQ(headline(bytes, most), headline(valid_utf8(bytes), most)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace afresh
