#pragma once
// The images that models take.

#include <cstddef>
#include <string>
#include <string_view>

namespace afresh {

// Anthropic takes 5 MB of base64.
constexpr std::size_t largest_image_bytes = 3'700'000;

struct Image {
  std::string media_type{};  // image/png, image/jpeg, image/gif or image/webp.
  std::string bytes{};       // The file's own.
};

// By the first bytes, since a provider refuses an image that is not what it is said to be. Empty if
// it is none that models take.
std::string_view image_type(std::string_view start);

// What an image adds to Conversation::size().
std::size_t image_tokens(const Image& image);

}  // namespace afresh
