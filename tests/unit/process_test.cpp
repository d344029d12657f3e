#include "common/process/process.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "common/errors.h"
#include "common/process/duplex.h"

namespace afresh {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

bool exists(pid_t process) {
  return ::kill(process, 0) == 0;
}

class Processes : public testing::Test {
 protected:
  Processes() {
    ::mkfifo(path("ready").c_str(), 0600);
    ::mkfifo(path("go").c_str(), 0600);
  }

  [[nodiscard]] fs::path path(const std::string& name) const { return folder_.path() / name; }

  [[nodiscard]] Invocation bash(const std::string& script) const {
    return {.words = {"bash", "-c", script},
            .directory = folder_.path(),
            .environment = {{"PATH", "/usr/bin:/bin"}}};
  }

  // Waits for a script to write a process's number to `ready`.
  [[nodiscard]] pid_t announced() const { return std::stoi(read_file(path("ready"))); }

  // Kills a copy of this process that is running `work`, and waits for the announced process.
  [[nodiscard]] bool ends_when_afresh_is_killed(const std::function<void()>& work) const {
    const pid_t copy = ::fork();
    if (copy == 0) {
      work();
      ::_exit(0);
    }
    const Descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, announced(), 0)));
    ::kill(copy, SIGKILL);
    ::waitpid(copy, nullptr, 0);
    pollfd ended{process.get(), POLLIN, 0};
    return ::poll(&ended, 1, 60'000) == 1;
  }

 private:
  TemporaryFolder folder_;
};

// Leaves a process that is in no group or session of the command's, and that ignores SIGTERM.
constexpr const char* daemon_script =
    "(setsid bash -c 'trap \"\" TERM; echo $$ >ready; exec sleep 600' &);";

TEST_F(Processes, OutputErrorsAndExitCodeComeBackApart) {
  auto invocation = bash("cat; echo problem >&2; exit 3");
  invocation.input = "given";
  for (const auto& finished : {run_program(invocation), ProcessScope().run(invocation, {})}) {
    EXPECT_EQ(finished.exit_code, 3);
    EXPECT_EQ(finished.output, "given");
    EXPECT_EQ(finished.errors, "problem\n");
  }
}

TEST_F(Processes, FilesCanStandForInputAndOutput) {
  write_file(path("in"), "given ");
  auto invocation = bash("cat; echo merged >&2");
  invocation.input_file = path("in");
  invocation.output_file = path("out");
  invocation.merge_errors = true;
  EXPECT_EQ(run_program(invocation).output, "");
  EXPECT_EQ(read_file(path("out")), "given merged\n");
}

TEST_F(Processes, AChildSeesOnlyTheGivenEnvironment) {
  EXPECT_EQ(run_program({.words = {"env"}, .environment = {{"A", "b=c"}}}).output, "A=b=c\n");
}

TEST_F(Processes, AMissingProgramIsASettingsError) {
  EXPECT_THROW(run_program({.words = {"no-such-program"}}), SettingsError);
  EXPECT_THROW(ProcessScope().run({.words = {"./no-such-program"}}, {}), SettingsError);
}

TEST_F(Processes, AChildThatCannotStartSaysWhy) {
  const auto finished = run_program({.words = {"true"}, .directory = path("gone")});
  EXPECT_EQ(finished.exit_code, 126);
  EXPECT_THAT(finished.errors, HasSubstr("gone: No such file"));
}

TEST_F(Processes, AChildNeedNotReadItsInput) {
  auto invocation = bash("exit 0");
  invocation.input = std::string(8'000'000, 'x');
  EXPECT_TRUE(run_program(invocation).succeeded());
}

TEST_F(Processes, AChildHasItsOwnSessionAndDefaultSignals) {
  const auto previous = std::signal(SIGPIPE, SIG_IGN);
  std::jthread([&] {
    sigset_t blocked;
    ::sigfillset(&blocked);
    ::pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) {
      // Only a group's leader can name the group by its own number.
      const Invocation invocation{
          .words = {"sh", "-c", "kill -" + std::to_string(signal) + " -$$"}};
      EXPECT_EQ(run_program(invocation).exit_code, 128 + signal);
      EXPECT_EQ(ProcessScope().run(invocation, {}).exit_code, 128 + signal);
    }
  }).join();
  std::signal(SIGPIPE, previous);
}

TEST_F(Processes, AFloodKeepsItsStartAndEndAndCountsTheRest) {
  auto invocation = bash("printf start; head -c 200000000 /dev/zero; printf 'end.\\n'");
  invocation.output_limit = 10;
  EXPECT_EQ(ProcessScope().run(invocation, {}).output,
            "start\n[... 200000000 bytes cut ...]\nend.\n");
}

TEST_F(Processes, OutputOfExactlyTheLimitIsWhole) {
  auto invocation = bash("printf 12345");
  invocation.output_limit = 5;
  EXPECT_EQ(run_program(invocation).output, "12345");
}

TEST_F(Processes, ATimeoutEndsEvenAProgramThatIgnoresSigterm) {
  auto invocation = bash("trap '' TERM; exec sleep 600");
  invocation.timeout = 200ms;
  EXPECT_TRUE(run_program(invocation).timed_out);
  EXPECT_TRUE(ProcessScope().run(invocation, {}).timed_out);
}

TEST_F(Processes, AStoppedProgramMayCleanUp) {
  const std::stop_source stop;
  // bash puts off a trap whose signal comes just as it starts to wait, so no wait is long.
  const auto invocation =
      bash("trap 'echo >cleaned; exit' TERM; echo $$ >ready; while :; do sleep 0.02; done");
  auto call = std::async(std::launch::async, [&] { run_program(invocation, stop.get_token()); });
  const pid_t program = announced();
  stop.request_stop();
  EXPECT_THROW(call.get(), Interrupted);
  EXPECT_FALSE(exists(program));
  EXPECT_TRUE(fs::exists(path("cleaned")));
}

TEST_F(Processes, AProgramEndsWhenAfreshIsKilled) {
  EXPECT_TRUE(
      ends_when_afresh_is_killed([&] { run_program(bash("echo $$ >ready; exec sleep 600")); }));
}

TEST_F(Processes, NoOrphanIsLeftWhenAfreshIsKilled) {
  EXPECT_TRUE(ends_when_afresh_is_killed(
      [&] { ProcessScope().run(bash(std::string(daemon_script) + "sleep 600"), {}); }));
}

TEST_F(Processes, ADaemonOutlivesItsCallButNotItsScope) {
  pid_t daemon = 0;
  {
    ProcessScope scope;
    EXPECT_EQ(scope.run(bash(std::string(daemon_script) + "echo started"), {}).output, "started\n");
    daemon = announced();
    scope.run(bash("true"), {});
    EXPECT_TRUE(exists(daemon));
  }
  EXPECT_FALSE(exists(daemon));
}

TEST_F(Processes, ABackgroundProcessCanKeepWritingAfterItsCall) {
  ProcessScope scope;
  scope.run(bash("{ read <go; seq 200000 && seq 200000 >&2; echo $? >ready; } &"), {});
  write_file(path("go"), "\n");
  EXPECT_EQ(read_file(path("ready")), "0\n");
}

TEST_F(Processes, ACallReturnsWhileABackgroundProcessFloodsItsOutput) {
  auto invocation = bash("yes & exit 4");
  invocation.output_limit = 100;
  EXPECT_EQ(ProcessScope().run(invocation, {}).exit_code, 4);
}

TEST_F(Processes, AStopEndsAllThatItsCallStartedAndNothingElse) {
  ProcessScope scope;
  const pid_t earlier = std::stoi(scope.run(bash("sleep 600 & echo $!"), {}).output);
  const std::stop_source stop;
  auto call = std::async(std::launch::async, [&] {
    scope.run(bash(std::string(daemon_script) + "sleep 600"), stop.get_token());
  });
  const pid_t daemon = announced();
  stop.request_stop();
  EXPECT_THROW(call.get(), Interrupted);
  EXPECT_FALSE(exists(daemon));
  EXPECT_TRUE(exists(earlier));
}

TEST_F(Processes, KillingItsGroupOrItsParentDoesNotStopTheCleanup) {
  pid_t daemon = 0;
  {
    ProcessScope scope;
    const auto finished =
        scope.run(bash(std::string(daemon_script) + "cat ready; kill $PPID; kill -9 0"), {});
    EXPECT_EQ(finished.exit_code, 128 + SIGKILL);
    daemon = std::stoi(finished.output);
    EXPECT_TRUE(exists(daemon));
  }
  EXPECT_FALSE(exists(daemon));
}

TEST_F(Processes, ABackgroundProcessHoldsNoLockOfAfresh) {
  ProcessScope scope;
  {
    // Without O_CLOEXEC, as a careless library would open it.
    const Descriptor lock(::open(path("lock").c_str(), O_RDONLY | O_CREAT, 0600));
    ASSERT_EQ(::flock(lock.get(), LOCK_EX), 0);
    scope.run(bash("sleep 600 &"), {});
  }
  EXPECT_TRUE(try_lock(path("lock")));
}

TEST_F(Processes, AKeeperServesAgainOnlyIfNothingWasLeftBehind) {
  const auto keeper_of = [&](const std::string& script) {
    return std::stoi(ProcessScope().run(bash(script + "echo $PPID"), {}).output);
  };
  const pid_t first = keeper_of("");
  EXPECT_EQ(keeper_of(""), first);
  EXPECT_EQ(keeper_of("sleep 600 & "), first);
  EXPECT_FALSE(exists(first));
  EXPECT_NE(keeper_of(""), first);
}

TEST_F(Processes, AnIdleKeeperThatWasStoppedOrKilledHoldsNothingUp) {
  for (const int signal : {SIGSTOP, SIGKILL}) {
    const pid_t keeper = std::stoi(ProcessScope().run(bash("echo $PPID"), {}).output);
    ::kill(keeper, signal);
    siginfo_t changed{};
    ::waitid(P_PID, static_cast<id_t>(keeper), &changed, WEXITED | WSTOPPED | WNOWAIT);
    EXPECT_EQ(ProcessScope().run(bash("echo next"), {}).output, "next\n");
  }
}

TEST_F(Processes, AKeeperHoldsNoneOfTheMemoryThatAfreshHasTakenSinceItStarted) {
  const auto kibibytes_of_a_new_keeper = [&] {
    // What it leaves running keeps this keeper from serving again.
    const auto ask = bash("sleep 600 & awk '/^RssAnon/ { print $2 }' /proc/$PPID/status");
    return std::stol(ProcessScope().run(ask, {}).output);
  };
  kibibytes_of_a_new_keeper();
  const std::string taken(256UL << 20U, 'x');
  long most = 0;
  // Up to 32 may be idle from earlier tests.
  for (int i = 0; i < 33; ++i) most = std::max(most, kibibytes_of_a_new_keeper());
  EXPECT_LT(most * 1024, std::ssize(taken));
  EXPECT_EQ(taken.back(), 'x');
}

TEST_F(Processes, ANurseryThatWasStoppedOrKilledHoldsNothingUp) {
  const auto use_a_new_keeper = [&] {
    Duplex child(bash("echo next"), {});
    return child.receive(std::chrono::steady_clock::now() + 1min, {});
  };
  use_a_new_keeper();
  for (const int signal : {SIGSTOP, SIGKILL}) {
    const auto find = bash("cd /proc; grep -lsE '^[0-9]+ .keeper-nursery. . " +
                           std::to_string(::getpid()) + " ' [0-9]*/stat");
    const pid_t nursery = std::stoi(run_program(find).output);
    ::kill(nursery, signal);
    siginfo_t changed{};
    ::waitid(P_PID, static_cast<id_t>(nursery), &changed, WEXITED | WSTOPPED | WNOWAIT);
    EXPECT_EQ(use_a_new_keeper(), "next");
  }
}

TEST_F(Processes, ACommandInheritsNothingFromTheOneBefore) {
  auto first = bash("cd /; umask 077");
  first.environment.emplace("EARLIER", "yes");
  const auto look = bash("echo ${EARLIER:-no}; pwd; umask; ls /proc/self/fd");
  const auto before = ProcessScope().run(look, {}).output;
  ProcessScope().run(first, {});
  EXPECT_EQ(ProcessScope().run(look, {}).output, before);
  EXPECT_THAT(before, testing::EndsWith("\n0\n1\n2\n3\n"));
}

TEST_F(Processes, ManyThreadsEachGetTheirOwnChildsAnswer) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int number = 0; number < 8; ++number) {
    threads.emplace_back([this, number] {
      auto invocation = bash("sleep 600 & cat");
      invocation.input = std::to_string(number);
      for (int round = 0; round < 10; ++round) {
        EXPECT_EQ(ProcessScope().run(invocation, {}).output, invocation.input);
        EXPECT_EQ(run_program({.words = {"cat"}, .input = invocation.input}).output,
                  invocation.input);
      }
    });
  }
}

}  // namespace
}  // namespace afresh
