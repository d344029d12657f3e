#include "cli/editor.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "common/errors.h"
#include "common/files.h"
#include "common/process/children.h"
#include "common/text/lines.h"

namespace afresh {

std::string edited_by_user(std::string_view text, const std::string& file_name) {
  const TemporaryFolder folder;
  auto path = (folder.path() / file_name).string();
  write_file(path, text);
  // An editor is a command line, as for git. It needs the terminal, which other commands are
  // denied.
  std::string shell = "sh";
  std::string option = "-c";
  std::string script = R"(eval "${VISUAL:-${EDITOR:-vi}}" '"$0"')";
  const std::array<char*, 5> words{shell.data(), option.data(), script.data(), path.data(),
                                   nullptr};
  pid_t child = 0;
  if (const int error = ::posix_spawnp(&child, "sh", nullptr, nullptr, words.data(), environ))
    throw std::system_error(error, std::generic_category(), "cannot start an editor");
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "waitpid");
  }
  if (const auto code = exit_code_of(status); code != 0) {
    throw SettingsError(fmt::format(
        "the editor ended with exit status {}, so nothing was sent. $VISUAL or $EDITOR names it.",
        code));
  }
  return plain_lines(read_file(path));
}

}  // namespace afresh
