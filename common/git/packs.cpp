// The part of Repository that moves commits in and out as packs.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdint>
#include <set>

#include "common/git/repository.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// Fewer objects than this are stored loose, as every pack slows down every later lookup.
constexpr std::uint32_t fewest_objects_kept_packed = 100;

// Past this many packs, the smaller ones are merged.
constexpr std::ptrdiff_t most_packs = 24;

// Old history is full of these flaws, which cannot harm a checkout.
constexpr const char* strict_but_for_harmless_flaws =
    "--strict=badDate=ignore,badDateOverflow=ignore,badEmail=ignore,badFilemode=ignore,"
    "badName=ignore,badTimezone=ignore,missingEmail=ignore,missingNameBeforeEmail=ignore,"
    "missingSpaceBeforeDate=ignore,missingSpaceBeforeEmail=ignore,multipleAuthors=ignore,"
    "nulInCommit=ignore,zeroPaddedDate=ignore,zeroPaddedFilemode=ignore";

// As the header states it, in network order after the signature and the version. git checks it.
std::uint32_t object_count(const fs::path& pack) {
  std::uint32_t count = 0;
  for (const char byte : read_file(pack, 8, 4)) {
    count = (count << 8U) | static_cast<unsigned char>(byte);
  }
  return count;
}

}  // namespace

void Repository::write_pack(const fs::path& pack, const std::vector<CommitId>& wants,
                            const std::vector<CommitId>& haves, const std::stop_token& stop) const {
  GitCall call{
      .arguments = {"pack-objects", "--revs", "--thin", "--delta-base-offset", "--stdout", "-q"},
      .output_file = pack,
      .stop = stop};
  for (const auto& want : wants) {
    // git would take an empty line for the end of the list.
    if (!want.valid()) throw GitError(fmt::format("cannot pack '{}': not a commit", want.text));
    call.input += fmt::format("{}\n", want.text);
  }
  for (const auto& have : present(haves)) call.input += fmt::format("^{}\n", have.text);
  git(call);
}

void Repository::read_pack(const fs::path& pack, const std::stop_token& stop) const {
  // When strict, unpack-objects writes an object only after all that it links to, and index-pack
  // shows the pack only after it has followed every link.
  GitCall call{.input_file = pack, .stop = stop};
  if (object_count(pack) < fewest_objects_kept_packed) {
    call.arguments = {"unpack-objects", "-q", strict_but_for_harmless_flaws};
    git(call);
    return;
  }
  call.arguments = {"index-pack", "--stdin", "--fix-thin", strict_but_for_harmless_flaws};
  git(call);
  if (own_) merge_packs_if_many(stop);
}

// Each pack ends up at least twice the size of the next, so an object is rewritten only a
// logarithmic number of times. Nothing is dropped, whether or not a ref reaches it.
void Repository::merge_packs_if_many(const std::stop_token& stop) const {
  const auto is_pack = [](const auto& entry) { return entry.path().extension() == ".pack"; };
  if (std::ranges::count_if(fs::directory_iterator(git_dir_ / "objects/pack"), is_pack) <=
      most_packs)
    return;
  if (const auto alone = try_lock(git_dir_ / "merging")) {
    // If it fails, lookups are only slower, and the next pack tries again.
    std::ignore = try_git({.arguments = {"repack", "-d", "-n", "-q", "--geometric=2", "--window=4",
                                         "--no-write-bitmap-index"},
                           .stop = stop});
  }
}

std::vector<CommitId> Repository::shallow_boundary() const {
  std::vector<CommitId> commits;
  if (!fs::exists(git_dir_ / "shallow")) return commits;
  for (auto& line : split(read_file(git_dir_ / "shallow"), '\n'))
    commits.push_back({std::move(line)});
  return commits;
}

void Repository::extend_shallow_boundary(const std::vector<CommitId>& commits) const {
  if (!own_ || commits.empty()) return;
  const auto turn = Descriptor::open(git_dir_, O_RDONLY);
  ::flock(turn.get(), LOCK_EX);
  const auto known = shallow_boundary();
  std::set added(commits.begin(), commits.end());
  std::erase_if(added, [](const CommitId& commit) { return !commit.valid(); });
  for (const auto& commit : known) added.erase(commit);
  for (const auto& commit : present({added.begin(), added.end()})) added.erase(commit);
  if (added.empty()) return;
  added.insert(known.begin(), known.end());
  std::string text;
  for (const auto& commit : added) text += commit.text + '\n';
  replace_file(git_dir_ / "shallow", text);
}

}  // namespace afresh
