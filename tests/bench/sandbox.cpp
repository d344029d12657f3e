// What the sandbox costs, as ratios to the same commands without it. The settings take turns, so
// that a loaded machine slows them all alike.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "worker/shell_setting.h"

namespace afresh {
namespace {

constexpr int rounds = 51;

struct Contender {
  std::string name;
  ShellSetting setting;
  std::vector<double> alone{};
  std::vector<double> later{};
  std::vector<double> compile{};
};

double milliseconds(const std::function<Finished()>& work) {
  const auto start = std::chrono::steady_clock::now();
  if (const auto finished = work(); !finished.succeeded())
    throw std::runtime_error(finished.output);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times.at(times.size() / 2);
}

void take_turn(Contender& each) {
  const auto timeout = std::chrono::minutes(1);
  const Command nothing{"true"};
  const Command compile{"echo '#include <cstdio>' | g++ -xc++ -c - -o $TMPDIR/a.o"};
  each.alone.push_back(milliseconds([&] { return Shell(each.setting, {}).run(nothing, timeout); }));
  Shell shell(each.setting, {});
  shell.run(nothing, timeout);
  each.later.push_back(milliseconds([&] { return shell.run(nothing, timeout); }));
  each.compile.push_back(milliseconds([&] { return shell.run(compile, timeout); }));
}

void measure() {
  const TemporaryFolder folder;
  const Environment environment{{"PATH", "/usr/bin:/bin"}, {"HOME", folder.path() / "home"}};
  const Machine machine{.environment = environment, .sandbox = SandboxHost(environment, {}, {})};
  const auto setting = [&](Sandbox sandbox) {
    return shell_setting({.sandbox = std::move(sandbox)}, machine,
                         {.files = folder.path(), .scratch = folder.path()});
  };
  std::vector<Contender> all{{"--sandbox off", setting({})},
                             {"--sandbox on", setting({SandboxMode::on})},
                             {"--network off", setting({SandboxMode::on, Network::off})},
                             {"--network private", setting({SandboxMode::on, Network::own})}};
  for (int round = 0; round < rounds; ++round) std::ranges::for_each(all, take_turn);
  fmt::print("{:18}{:>22}{:>22}{:>22}\n", "", "`true` alone", "a later `true`", "a later g++");
  for (const auto& each : all) {
    fmt::print("{:18}", each.name);
    for (const auto times : {&Contender::alone, &Contender::later, &Contender::compile}) {
      const auto time = median(each.*times);
      fmt::print("{:10.1f} ms {:7.2f}x", time, time / median(all.front().*times));
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace afresh

int main() {
  try {
    afresh::measure();
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
