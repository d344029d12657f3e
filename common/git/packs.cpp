// The part of Repository that moves commits in and out as packs.

#include <fmt/format.h>

#include <cstdint>

#include "common/git/repository.h"

namespace afresh {
namespace {

// Fewer objects than this are stored loose, as every pack slows down every later lookup.
constexpr std::uint32_t fewest_objects_kept_packed = 100;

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
  } else {
    call.arguments = {"index-pack", "--stdin", "--fix-thin", strict_but_for_harmless_flaws};
  }
  git(call);
}

}  // namespace afresh
