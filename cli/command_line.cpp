#include "cli/command_line.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>

#include "cli/exit_status.h"
#include "cli/grammar.h"
#include "cli/logging.h"
#include "cli/terminal.h"
#include "common/errors.h"
#include "common/wire/link.h"

namespace afresh {
namespace {

void prepare_process() {
  for (const int ignored : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(ignored, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  // Or a command could read the model keys in /proc/PID/environ.
  ::prctl(PR_SET_DUMPABLE, 0);
  // Each slot takes a dozen descriptors.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65'536));
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  log_nowhere();
}

int fail(const std::exception& error, int status) {
  terminal::say(fmt::format("afresh: {}", error.what()));
  return status;
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  prepare_process();
  try {
    return run_verb(std::move(arguments));
  } catch (const Interrupted& error) {
    return fail(error, exit_status::interrupted);
  } catch (const SettingsError& error) {
    return fail(error, exit_status::bad_usage);
  } catch (const Unreachable& error) {
    return fail(error, exit_status::bad_usage);
  } catch (const Refused& error) {
    return fail(error, error.cause == RefusalCause::fault ? exit_status::work_left
                                                          : exit_status::bad_usage);
  } catch (const std::exception& error) {
    return fail(error, exit_status::work_left);
  }
}

}  // namespace afresh
