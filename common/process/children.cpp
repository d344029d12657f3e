#include "common/process/children.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <string_view>

#include "common/files.h"

namespace afresh {
namespace {

// Zero unless the text starts with a number.
pid_t leading_number(std::string_view text) {
  pid_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

pid_t parent_of(const Descriptor& proc, const char* process) {
  const Descriptor folder(::openat(proc.get(), process, O_PATH));
  const Descriptor stat(::openat(folder.get(), "stat", O_RDONLY));
  std::array<char, 256> buffer{};
  const auto count = ::read(stat.get(), buffer.data(), buffer.size());
  if (count <= 0) return 0;
  // "PID (NAME) S PARENT ...", where NAME may itself hold brackets.
  const std::string_view line(buffer.data(), static_cast<std::size_t>(count));
  const auto parent = line.rfind(')') + std::string_view(") S ").size();
  return parent < line.size() ? leading_number(line.substr(parent)) : 0;
}

// A child's number cannot be reused before we reap it, so no stranger is hit.
bool signal_with_group(pid_t child, int signal) {
  const pid_t group = ::getpgid(child);
  if (group <= 1 || group == ::getpgrp()) return ::kill(child, signal) == 0;
  ::kill(-group, signal);
  // One SIGTERM is enough, as many programs take a second to mean "skip the cleanup".
  return ::kill(child, signal == SIGKILL ? SIGKILL : 0) == 0;
}

}  // namespace

bool signal_children(int signal) noexcept {
  // Not every kernel has /proc/PID/task/PID/children, and opendir() allocates.
  const Descriptor proc(::open("/proc", O_RDONLY | O_DIRECTORY));
  const pid_t self = ::getpid();
  alignas(dirent64) std::array<char, 8192> entries{};
  bool reached = false;
  for (;;) {
    const auto size = ::getdents64(proc.get(), entries.data(), entries.size());
    if (size <= 0) return reached;
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      at += entry->d_reclen;
      const pid_t process = leading_number(entry->d_name);
      if (process > 0 && parent_of(proc, entry->d_name) == self) {
        reached = signal_with_group(process, signal) || reached;
      }
    }
  }
}

int exit_code_of(int status) noexcept {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace afresh
