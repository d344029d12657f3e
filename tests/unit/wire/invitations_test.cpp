#include "orchestrator/server/invitations.h"

#include <set>

#include "tests/unit/wire/captured_log.h"
#include "tests/unit/wire/switchboard.h"

namespace afresh::wire_test {
namespace {

using testing::HasSubstr;

class Inviting : public testing::Test {
 protected:
  TemporaryFolder folder;
  fs::path state = folder.path() / "state";
  Invitations invitations{state};
};

TEST_F(Inviting, TakesEffectAtOnceForOthersWhoUseTheFolderAndSoDoesRevoking) {
  const Invitations orchestrators(state);
  const auto key = invitations.invite(Role::client, "laptop");
  EXPECT_EQ(key.server_key, orchestrators.server_key().public_key);
  EXPECT_THAT(orchestrators.identify(key.pair.public_key),
              testing::Optional(testing::FieldsAre("laptop", Role::client)));

  invitations.revoke("laptop");
  EXPECT_FALSE(orchestrators.identify(key.pair.public_key));
  EXPECT_TRUE(orchestrators.list().empty());
}

TEST_F(Inviting, ANameAgainDoesNotReviveItsOldKey) {
  const auto old = invitations.invite(Role::worker, "");
  invitations.revoke(old.name);
  EXPECT_EQ(invitations.invite(Role::worker, "").name, old.name);
  EXPECT_FALSE(invitations.identify(old.pair.public_key));
}

TEST_F(Inviting, ByManyAtOnceGivesDistinctNamesAndOneServerKey) {
  std::vector<std::future<KeyFile>> keys(8);
  for (auto& key : keys) {
    key =
        std::async(std::launch::async, [&] { return Invitations(state).invite(Role::worker, ""); });
  }
  std::set<std::string> names;
  for (auto& future : keys) {
    const auto key = future.get();
    names.insert(key.name);
    EXPECT_EQ(key.server_key, invitations.server_key().public_key);
  }
  EXPECT_EQ(names.size(), 8);
  EXPECT_TRUE(names.contains("worker-1") && names.contains("worker-8"));
  EXPECT_EQ(invitations.list().size(), 8);
}

TEST_F(Inviting, RefusesNamesThatAreTakenInvalidOrReserved) {
  std::ignore = invitations.invite(Role::worker, "a");
  EXPECT_THAT([&] { return invitations.invite(Role::client, "a"); },
              throws_settings_error("already"));
  EXPECT_THAT([&] { return invitations.invite(Role::client, "../a"); },
              throws_settings_error("cannot name a key"));
  EXPECT_THAT([&] { return invitations.invite(Role::client, "local"); },
              throws_settings_error("owner"));
  EXPECT_THAT([&] { return invitations.invite(Role::owner, "b"); },
              throws_settings_error("a worker or a client"));
  EXPECT_THAT([&] { invitations.revoke("b"); }, throws_settings_error("no key named 'b'"));
}

TEST_F(Inviting, KeepsNoSecretOfThePeerAndNothingThatOthersCanRead) {
  const auto key = invitations.invite(Role::worker, "");
  int files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(state)) {
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none);
    if (!entry.is_regular_file()) continue;
    ++files;
    EXPECT_THAT(read_file(entry),
                testing::Not(testing::AnyOf(HasSubstr(key.pair.secret_key),
                                            HasSubstr(key_as_hex(key.pair.secret_key)))));
  }
  EXPECT_EQ(files, 2);
}

TEST_F(Inviting, NeverReplacesADamagedServerKey) {
  std::ignore = invitations.server_key();
  write_file(state / "keys/server", "0123");
  EXPECT_THAT([&] { return invitations.server_key(); }, throws_settings_error("damaged"));
  EXPECT_EQ(read_file(state / "keys/server"), "0123");
}

TEST_F(Inviting, GoesOnPastADamagedInvitationWhichLetsNobodyIn) {
  const CapturedLog log;
  const auto key = invitations.invite(Role::worker, "");
  write_file(state / "keys" / key_as_hex(key.pair.public_key), "worker-1 owner 0\n");
  EXPECT_FALSE(invitations.identify(key.pair.public_key));
  EXPECT_EQ(invitations.invite(Role::client, "").name, "client-1");
  EXPECT_THAT(log.lines(), testing::Contains(HasSubstr("damaged")));
}

}  // namespace
}  // namespace afresh::wire_test
