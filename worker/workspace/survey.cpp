#include "worker/workspace/survey.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <set>
#include <thread>

namespace afresh {
namespace {

// A kernel's tick is 10 ms at most.
constexpr int longest_wait_ms = 15;
constexpr std::size_t folders_worth_a_thread = 500;
constexpr std::string_view trailer = "afresh survey 1\n";

std::string joined(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : folder + '/' + name;
}

std::int64_t nanoseconds(const timespec& time) {
  // Unsigned, as a file can be given a time that is too late to count.
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
                                   static_cast<std::uint64_t>(time.tv_nsec));
}

bool is_usable_file(std::uint64_t mode) {
  return S_ISREG(mode) && (mode & S_IRUSR) != 0 && (mode & S_IWUSR) != 0;
}

// Sorted. Empty if the folder cannot be read.
std::optional<std::vector<std::string>> names_in(const Descriptor& folder, bool is_root) {
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 16384> buffer{};
  for (ssize_t size = 1; size != 0;) {
    size = ::getdents64(folder.get(), buffer.data(), buffer.size());
    if (size < 0) return std::nullopt;
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += entry->d_reclen;
      const std::string_view name = entry->d_name;
      if (name != "." && name != ".." && (!is_root || name != ".git")) names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

// The file is read back on the machine that wrote it, so values are stored as they lie in memory.
template <class Value>
void put(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put(std::string& bytes, const std::string& text) {
  bytes.append(text.c_str(), text.size() + 1);
}

template <class Value>
bool get(std::string_view& bytes, Value& value) {
  if (bytes.size() < sizeof value) return false;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes.remove_prefix(sizeof value);
  return true;
}

bool get(std::string_view& bytes, std::string& text) {
  const auto end = bytes.find('\0');
  if (end == std::string_view::npos) return false;
  text = bytes.substr(0, end);
  bytes.remove_prefix(end + 1);
  return true;
}

}  // namespace

std::optional<Survey> Survey::take(const fs::path& root, const Chooser& choose) {
  Survey survey(root);
  for (std::vector<std::string> level{""}; !level.empty();) {
    std::vector<std::string> below;
    for (const auto& path : level) {
      if (!survey.list(path)) return std::nullopt;
      for (const auto& entry : survey.folders_[path].entries) {
        if (S_ISDIR(entry.signature.mode)) below.push_back(joined(path, entry.name));
      }
    }
    level = choose(std::move(below));
  }
  return survey;
}

std::optional<Survey> Survey::take_from(const fs::path& file, const fs::path& root) {
  if (!fs::exists(file)) return std::nullopt;
  const auto whole = read_file(file);
  fs::remove(file);
  std::string_view bytes = whole;
  Survey survey(root);
  if (!get(bytes, survey.label)) return std::nullopt;
  while (bytes != trailer) {
    std::string path;
    Folder folder;
    std::size_t count = 0;
    if (!get(bytes, path) || !get(bytes, folder.signature) || !get(bytes, count) ||
        count > bytes.size() / sizeof(Signature)) {
      return std::nullopt;
    }
    folder.entries.resize(count);
    for (auto& entry : folder.entries) {
      if (!get(bytes, entry.name) || !get(bytes, entry.signature)) return std::nullopt;
    }
    survey.folders_.emplace_hint(survey.folders_.end(), std::move(path), std::move(folder));
  }
  return survey;
}

void Survey::store(const fs::path& file) const {
  std::string bytes;
  put(bytes, label);
  for (const auto& [path, folder] : folders_) {
    put(bytes, path);
    put(bytes, folder.signature);
    put(bytes, folder.entries.size());
    for (const auto& entry : folder.entries) {
      put(bytes, entry.name);
      put(bytes, entry.signature);
    }
  }
  write_file(file, bytes += trailer);
}

bool Survey::settle(const fs::path& probe) const {
  std::int64_t newest = 0;
  for (const auto& [path, folder] : folders_) {
    newest = std::max(newest, folder.signature.changed);
    for (const auto& entry : folder.entries) newest = std::max(newest, entry.signature.changed);
  }
  for (int waited = 0; signature_of(AT_FDCWD, probe.c_str()).changed <= newest; ++waited) {
    if (waited == longest_wait_ms) return false;
    if (waited > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ::utimensat(AT_FDCWD, probe.c_str(), nullptr, 0);
  }
  return true;
}

std::optional<Survey::Edits> Survey::take_in_edits() {
  const auto compare_all = [this](auto next, std::size_t count) -> std::optional<Edits> {
    Edits edits;
    for (; count > 0; --count, ++next) {
      if (!compare(next->first, next->second, edits)) return std::nullopt;
    }
    return edits;
  };
  static const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const auto share = std::max(folders_.size() / cores, folders_worth_a_thread);
  std::vector<std::future<std::optional<Edits>>> parts;
  auto next = folders_.begin();
  auto left = folders_.size();
  for (; left >= 2 * share; left -= share, std::advance(next, share))
    parts.push_back(std::async(std::launch::async, compare_all, next, share));
  auto edits = compare_all(next, left);
  for (auto& part : parts) {
    auto more = part.get();
    if (!edits || !more) return std::nullopt;
    std::ranges::move(more->paths, std::back_inserter(edits->paths));
    edits->some_are_new |= more->some_are_new;
  }
  return edits;
}

bool Survey::take_in(const std::vector<std::string>& paths) {
  std::set<std::string> touched{""};
  for (const auto& path : paths) {
    for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1))
      touched.insert(path.substr(0, slash));
  }
  return std::ranges::all_of(touched, [&](const std::string& path) {
    const auto slash = path.rfind('/');
    const bool is_inside_folder =
        slash == std::string::npos || folders_.contains(path.substr(0, slash));
    if (is_inside_folder && S_ISDIR(signature_of(AT_FDCWD, (root_ / path).c_str()).mode))
      return list(path);
    folders_.erase(path);
    return true;
  });
}

// All zeros for what is not there.
Survey::Signature Survey::signature_of(int folder, const char* name) {
  struct stat status{};
  if (::fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
  return {status.st_mode, status.st_ino, status.st_size, nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

Descriptor Survey::open(const std::string& path) const {
  const auto whole = path.empty() ? root_.native() : root_.native() + '/' + path;
  return Descriptor(::open(whole.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool Survey::list(const std::string& path) {
  const auto opened = open(path);
  auto& folder = folders_[path] = {signature_of(opened.get(), "."), {}};
  auto names = names_in(opened, path.empty());
  if (!names) return false;
  folder.entries.reserve(names->size());
  for (auto& name : *names) {
    const auto signature = signature_of(opened.get(), name.c_str());
    folder.entries.push_back({std::move(name), signature});
  }
  return folder.signature.mode != 0;
}

// If a link now lies on the way to it, the comparison of a folder above it fails.
bool Survey::compare(const std::string& path, Folder& folder, Edits& edits) const {
  const auto opened = open(path);
  if (const auto now = signature_of(opened.get(), "."); now != folder.signature) {
    const auto names = names_in(opened, path.empty());
    if (now.mode != folder.signature.mode || !names ||
        !std::ranges::includes(*names, folder.entries, {}, {}, &Entry::name)) {
      return false;
    }
    std::vector<Entry> entries;
    entries.reserve(names->size());
    for (auto known = folder.entries.begin(); const auto& name : *names) {
      if (known != folder.entries.end() && known->name == name) {
        entries.push_back(std::move(*known++));
        continue;
      }
      // With nothing but its mode on record, it is taken for an edit below.
      const auto mode = signature_of(opened.get(), name.c_str()).mode;
      if (!is_usable_file(mode) || name == ".git") return false;
      entries.push_back({name, {.mode = mode}});
      edits.some_are_new = true;
    }
    folder.entries = std::move(entries);
    folder.signature = now;
  }
  for (auto& [name, signature] : folder.entries) {
    const auto now = signature_of(opened.get(), name.c_str());
    if (now == signature) continue;
    if (now.mode != signature.mode) return false;
    if (S_ISDIR(now.mode)) continue;
    if (!S_ISREG(now.mode)) return false;
    signature = now;
    edits.paths.push_back(joined(path, name));
  }
  return true;
}

}  // namespace afresh
