#include "worker/model/image.h"

#include <algorithm>
#include <cstdint>

namespace afresh {
namespace {

// Anthropic's rate, which is above OpenAI's. Providers shrink an image that would take more.
constexpr std::uint64_t pixels_per_token = 750;
constexpr std::uint64_t most_tokens = 4800;
// Some servers spend this much on any image.
constexpr std::uint64_t least_tokens = 300;

// Two bytes, the high one first. Zero past the end.
std::uint64_t word(std::string_view bytes, std::size_t at) {
  if (at + 2 > bytes.size()) return 0;
  return (256U * static_cast<unsigned char>(bytes[at])) + static_cast<unsigned char>(bytes[at + 1]);
}

std::uint64_t jpeg_pixels(std::string_view bytes) {
  for (std::size_t at = 2; word(bytes, at) > 0xFF00; at += 2 + word(bytes, at + 2)) {
    const bool starts_frame = word(bytes, at) >= 0xFFC0 && word(bytes, at) <= 0xFFC3;
    if (starts_frame) return word(bytes, at + 5) * word(bytes, at + 7);
  }
  return 0;
}

// Zero if it cannot be told.
std::uint64_t pixels(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG") && word(bytes, 16) + word(bytes, 20) == 0) {
    return word(bytes, 18) * word(bytes, 22);
  }
  return bytes.starts_with("\xFF\xD8") ? jpeg_pixels(bytes) : 0;
}

}  // namespace

std::string_view image_type(std::string_view start) {
  if (start.starts_with("\x89PNG\r\n\x1a\n")) return "image/png";
  if (start.starts_with("\xff\xd8\xff")) return "image/jpeg";
  if (start.starts_with("GIF87a") || start.starts_with("GIF89a")) return "image/gif";
  if (start.starts_with("RIFF") && start.find("WEBP") == 8) return "image/webp";
  return {};
}

std::size_t image_tokens(const Image& image) {
  const auto area = pixels(image.bytes);
  return area == 0 ? most_tokens : std::clamp(area / pixels_per_token, least_tokens, most_tokens);
}

}  // namespace afresh
