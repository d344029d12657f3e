#include "common/wire/keys.h"

#include "common/text/text.h"
#include "tests/unit/wire/switchboard.h"

namespace afresh::wire_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class KeyFiles : public testing::Test {
 protected:
  [[nodiscard]] KeyFile read(const std::string& contents) const {
    write_file(folder.path() / "key", contents);
    return KeyFile::read(folder.path() / "key");
  }

  TemporaryFolder folder;
  KeyFile key{"build-7", Role::client, KeyPair::generate().public_key, KeyPair::generate()};
  std::string text = key.text();
  std::string secret = key_as_hex(key.pair.secret_key);
};

TEST_F(KeyFiles, HoldAllThatAPeerNeeds) {
  const auto copy = read(text);
  EXPECT_EQ(copy.name, "build-7");
  EXPECT_EQ(copy.role, Role::client);
  EXPECT_EQ(copy.server_key, key.server_key);
  EXPECT_EQ(copy.pair.public_key, key.pair.public_key);
  EXPECT_EQ(copy.pair.secret_key, key.pair.secret_key);
}

TEST_F(KeyFiles, ReadTheSameHoweverTheyWereCopied) {
  const auto bare = text.substr(text.find("format"));
  std::string utf16 = "\xff\xfe";
  for (const char c : text) utf16 += {c, '\0'};
  const std::vector<std::string> copies{
      replace_all(text, "\n", "\r\n"),
      "\xef\xbb\xbf" + bare,
      utf16,
      replace_all(text, "\n", "\n\n \t\u00a0"),
      replace_all(replace_all(text, "secret = ", "SECRET="), "role = client", "Role = Client"),
      "=== the key for build-7 ===\n" + text,
      "# secret = not this one\n" + text,
      std::string(trimmed(text)),
  };
  for (const auto& copy : copies) EXPECT_EQ(read(copy).text(), text) << copy;
}

TEST_F(KeyFiles, AreRefusedWhereverTheyAreCutShortWithoutQuotingTheSecret) {
  for (std::size_t length = 0; length + 1 < text.size(); ++length) {
    EXPECT_THAT([&] { return read(text.substr(0, length)); },
                testing::ThrowsMessage<SettingsError>(
                    AllOf(HasSubstr("afresh invite"), Not(HasSubstr(secret.substr(0, 12))))));
  }
}

TEST_F(KeyFiles, HaveWhatIsWrongWithThemNamed) {
  const std::map<std::string, std::string> cases{
      {"holds no afresh key", "ssh-ed25519 AAAAC3Nz= someone\n"},
      {"is not of format 1", replace_all(text, "format = 1", "format = 2")},
      {"neither worker nor client", replace_all(text, "role = client", "role = owner")},
      {"invalid `name`", replace_all(text, "build-7", "../up")},
      {"more than one", text + text},
      {"not 64 hex digits", replace_all(text, secret, "g" + secret.substr(1))},
      {"does not fit", replace_all(text, secret, key_as_hex(KeyPair::generate().secret_key))},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { return read(each.second); }, throws_settings_error(each.first));
  }
  EXPECT_THAT([&] { KeyFile::read(folder.path() / "absent"); },
              throws_settings_error("absent cannot be read: No such file"));
}

TEST_F(KeyFiles, GivenInPlaceOfTheirPathAreNotEchoed) {
  EXPECT_THAT([&] { KeyFile::read(text); },
              testing::ThrowsMessage<SettingsError>(
                  AllOf(HasSubstr("its contents"), Not(HasSubstr(secret)))));
}

}  // namespace
}  // namespace afresh::wire_test
