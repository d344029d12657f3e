#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace afresh {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

enum class LeaseNumber : std::uint64_t {};

// Text that names one kind of thing. Decoding refuses one that is neither empty nor valid, so a
// name from a peer is safe in a path, a ref or a git argument.
template <class Kind>
struct Name {
  std::string text{};

  [[nodiscard]] bool empty() const { return text.empty(); }
  [[nodiscard]] bool valid() const { return Kind::accepts(text); }
  auto operator<=>(const Name&) const = default;
};

namespace name_kind {

// 1 to 64 letters, digits, '_', '-' and single dots, starting with a letter or digit.
struct Word {
  static bool accepts(std::string_view text);
};
struct Run : Word {};
struct Task : Word {};
struct Repository : Word {};
struct Worker : Word {};

// Two words: the name of the peer's key, '/', and the worker's own name.
struct KeyedWorker {
  static bool accepts(std::string_view text);
};

// 40 lowercase hexadecimal digits.
struct Commit {
  static bool accepts(std::string_view text);
};

}  // namespace name_kind

using RunId = Name<name_kind::Run>;
using TaskId = Name<name_kind::Task>;
using RepositoryId = Name<name_kind::Repository>;
using WorkerName = Name<name_kind::Worker>;
using WorkerId = Name<name_kind::KeyedWorker>;
using CommitId = Name<name_kind::Commit>;

}  // namespace afresh
