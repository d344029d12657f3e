// Just past a stated limit, a run is refused with the cause and the fix.

#include <fmt/format.h>

#include "tests/e2e/story.h"

namespace afresh {
namespace {

using StatedLimits = Story;

TEST_F(StatedLimits, OneMoreIsRefusedWithTheCauseAndTheFix) {
  const ScriptedModel model(by_step({run_and_claim("true")}));
  const auto expect_refusal = [&](const Words& arguments, std::string_view phrase) {
    const auto outcome = user.run(arguments + using_model(model));
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_TRUE(holds(outcome.errors, phrase));
  };
  Words checks;
  Words servers;
  for (int number = 0; number <= 32; ++number) {
    checks.push_back(fmt::format("--check=true {}", number));
    servers.push_back(fmt::format(R"("s{}":{{"command":"true"}})", number));
  }
  write_file(mark("mcp.json"), fmt::format(R"({{"mcpServers":{{{}}}}})", fmt::join(servers, ",")));
  repository.write(".git/info/exclude", "sparse\n");
  repository.write("sparse", "");
  fs::resize_file(repository.path() / "sparse", (1U << 30U) + 1);

  const Words each{"run", "Renew", "--each", "a.txt"};
  expect_refusal(each + checks, "at most 32 checks. Join some");
  expect_refusal(each + Words{"--mcp-config", mark("mcp.json")}, "a run takes 32. Leave out");
  expect_refusal(each + Words{"--jobs", "1025"}, "from 1 to 1,024");
  expect_refusal(each + Words{"--chunk", "1001"}, "from 1 to 1,000");
  expect_refusal(each + Words{"--include-ignored", "sparse"}, "more than 1 GiB. Have --setup");
  repository.write(".git/info/exclude", std::string((64 * 1024) + 1, 'x'));
  expect_refusal(each, "over 64 KiB of rules. Move some");
  EXPECT_TRUE(model.requests().empty());
}

}  // namespace
}  // namespace afresh
