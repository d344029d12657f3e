#pragma once
// Included ahead of Cap'n Proto 0.9, whose headers rely on reversed comparisons that clang does
// not make up.

#include <kj/string.h>

#ifdef __clang__
namespace kj {

inline bool operator==(const char* left, const StringPtr& right) {
  return right == StringPtr(left);
}

inline bool operator!=(const char* left, const StringPtr& right) {
  return !(left == right);
}

}  // namespace kj
#endif
