#pragma once
// The lessons that last from run to run, in the user's refs/afresh/lessons.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/checkout.h"
#include "schemas/wire.h"

namespace afresh {

// Eight hexadecimal digits, the same for all spellings of one lesson.
std::string lesson_id(std::string_view lesson);

struct LessonBook {
  std::vector<std::string> lessons{};
  // The id of every lesson that was ever in the book, and whether the user removed it. Among them
  // stand marks of how far each run's lessons were kept, so fetching an old run changes nothing.
  std::map<std::string, bool> known{};

  bool operator==(const LessonBook&) const = default;
};

// Several processes may do this at once, so `change` may be called again. Returns the new book.
LessonBook change_lessons(const Checkout& checkout, const std::function<void(LessonBook&)>& change);

// For a new run: the book's lessons, less those that the built-in agent finds in the base's files.
std::vector<std::string> stored_lessons(const Checkout& checkout, const RunSpec& spec);

// Adds those that the run has learnt. Safe to repeat.
void keep_lessons(const Checkout& checkout, const RunStatus& status);

}  // namespace afresh
