#include "schemas/ids.h"

#include <algorithm>

namespace afresh::name_kind {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_alphanumeric(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

}  // namespace

bool Word::accepts(std::string_view text) {
  const auto allowed = [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '-' || c == '.';
  };
  // The rules on dots are git's, for a part of a ref.
  return !text.empty() && text.size() <= 64 && is_alphanumeric(text.front()) &&
         std::ranges::all_of(text, allowed) && text.find("..") == std::string_view::npos &&
         !text.ends_with('.') && !text.ends_with(".lock");
}

bool KeyedWorker::accepts(std::string_view text) {
  const auto slash = text.find('/');
  return slash != std::string_view::npos && Word::accepts(text.substr(0, slash)) &&
         Word::accepts(text.substr(slash + 1));
}

bool Commit::accepts(std::string_view text) {
  return text.size() == 40 &&
         std::ranges::all_of(text, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); });
}

}  // namespace afresh::name_kind
