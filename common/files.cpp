#include "common/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/random.h"

namespace afresh {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot {} {}", action, path.string()));
}

void write_all(const Descriptor& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const auto written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0) fail("write", path);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void sync(const Descriptor& file, const fs::path& path) {
  if (::fsync(file.get()) != 0) fail("write", path);
}

// A file beside `path` that is to take its place, and is removed if it never does.
class Draft {
 public:
  explicit Draft(const fs::path& path)
      : path_(fs::absolute(path)),
        name_(path_.parent_path() / fmt::format(".{:016x}.tmp", random_id())),
        file_(Descriptor::open(name_, O_WRONLY | O_CREAT | O_EXCL, 0600)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!name_.empty()) ::unlink(name_.c_str());
  }

  [[nodiscard]] const Descriptor& file() const { return file_; }

  void put_in_place() {
    fs::rename(name_, path_);
    name_.clear();
  }

 private:
  fs::path path_;
  fs::path name_;
  Descriptor file_;
};

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor Descriptor::open(const fs::path& path, int flags, unsigned mode) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (number < 0) fail("open", path);
  return Descriptor(number);
}

std::string read_file(const fs::path& path, std::size_t offset, std::size_t max_bytes) {
  const auto file = Descriptor::open(path, O_RDONLY);
  if (offset > 0 && ::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    fail("read", path);
  }
  std::string bytes;
  std::array<char, 16384> buffer{};
  while (bytes.size() < max_bytes) {
    const auto count =
        ::read(file.get(), buffer.data(), std::min(buffer.size(), max_bytes - bytes.size()));
    if (count < 0) fail("read", path);
    if (count == 0) break;
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_all(Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC), bytes, path);
}

void write_file_at(const fs::path& path, std::size_t offset, std::string_view bytes) {
  const auto file = Descriptor::open(path, O_WRONLY | O_CREAT | O_APPEND);
  if (::ftruncate(file.get(), static_cast<off_t>(offset)) != 0) fail("write", path);
  write_all(file, bytes, path);
}

void replace_file(const fs::path& path, std::string_view bytes) {
  Draft draft(path);
  write_all(draft.file(), bytes, path);
  sync(draft.file(), path);
  draft.put_in_place();
  const auto folder = fs::absolute(path).parent_path();
  sync(Descriptor::open(folder, O_RDONLY), folder);
}

void replace_scratch_file(const fs::path& path, std::string_view bytes) {
  Draft draft(path);
  write_all(draft.file(), bytes, path);
  draft.put_in_place();
}

void make_private_folder(const fs::path& path) {
  if (fs::create_directories(path)) fs::permissions(path, fs::perms::owner_all);
}

std::optional<Descriptor> try_lock(const fs::path& path) {
  auto file = Descriptor::open(path, O_RDONLY | O_CREAT);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) fail("lock", path);
  return std::nullopt;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  auto name = (parent / "afresh-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) fail("make a folder in", parent);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace afresh
