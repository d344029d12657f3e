// The limits of the agent's tools, as docs/context.md states them.

#include <gmock/gmock.h>

#include "tests/support/agent_bench.h"

namespace afresh {
namespace {

TEST(ToolLimits, TheStatedSizeIsTakenAndOneByteMoreIsNot) {
  const auto command = [](std::size_t bytes) { return call::bash(std::string(bytes, '#')); };
  const auto note = [](std::size_t bytes) { return call::note(std::string(bytes, 'n')); };
  const auto lesson = [](std::size_t bytes) { return call::remember(std::string(bytes, 'l')); };
  const std::vector<std::pair<ScriptedCall, std::string>> cases{
      {command(16'384), "exit code 0"},
      {command(16'385), "Put long text in a file"},
      {note(4096), "Saved."},
      {note(4097), "the middle was cut"},
      {lesson(300), "Remembered."},
      {lesson(301), "at most 300 bytes"},
      {call::read("8388608"), "is binary"},
      {call::read("8388609"), "over 8 MiB"},
      {call::edit("8388609", "a", "b"), "over 8 MiB"}};
  std::vector<ScriptedReply> replies;
  replies.reserve(cases.size() + 1);
  for (const auto& [made, result] : cases) replies.push_back(calling({made}));
  replies.push_back(done());
  AgentBench bench(by_step(replies));
  bench.model.context_window = 200'000;
  bench.model.context_ceiling = 80'000;
  for (const std::uintmax_t size : {8'388'608, 8'388'609}) {
    const auto file = bench.workspace.path() / std::to_string(size);
    write_file(file, "");
    fs::resize_file(file, size);
  }

  EXPECT_EQ(bench.run().ending, Ending::claimed);
  const auto results = bench.results();
  ASSERT_EQ(results.size(), cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i)
    EXPECT_THAT(results[i], testing::HasSubstr(cases[i].second)) << i;
}

}  // namespace
}  // namespace afresh
