#include "cli/lessons_ref.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <set>

#include "common/lessons.h"
#include "common/sources/tree_files.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "worker/memory/rules.h"

namespace afresh {
namespace {

constexpr auto lessons_ref = "refs/afresh/lessons";
constexpr std::string_view removed_mark = " removed";

// Empty if the file is missing.
std::vector<std::string> lines_at(const Repository& repository, const std::string& revision,
                                  const std::string& path) {
  const auto read = repository.try_git({{"cat-file", "blob", revision + ":" + path}});
  return split(read.succeeded() ? plain_lines(read.output) : "", '\n');
}

LessonBook book_at(const Repository& repository, const CommitId& commit) {
  LessonBook book;
  if (commit.empty()) return book;
  for (const auto& line : lines_at(repository, commit.text, "LESSONS.md")) {
    add_lesson(book.lessons, line);
  }
  for (const auto& line : lines_at(repository, commit.text, "known")) {
    book.known[line.substr(0, line.find(' '))] = line.ends_with(removed_mark);
  }
  return book;
}

std::string tree_of(const Repository& repository, const LessonBook& book) {
  std::string lessons;
  for (const auto& lesson : book.lessons) lessons += "- " + lesson + "\n";
  std::string known;
  for (const auto& [id, removed] : book.known) {
    known += fmt::format("{}{}\n", id, removed ? removed_mark : "");
  }
  return tree_of_texts(repository, {{"LESSONS.md", lessons}, {"known", known}});
}

// Stands in LessonBook::known once the run's lessons have been kept up to this one.
std::string mark_of(const RunId& run, const std::string& lesson) {
  return lesson_id(fmt::format("kept from {}: {}", run.text, lesson));
}

// How many of the run's lessons it started with, or has handed in before. Both lists are oldest
// first, so one that the book has lost and that stands after these was learnt anew.
std::size_t old_lessons(const LessonBook& book, const RunStatus& status) {
  const auto& lessons = status.spec.lessons;
  const auto is_old = [&](const std::string& lesson) {
    return book.known.contains(mark_of(status.run, lesson)) ||
           std::ranges::count(book.lessons, lesson_key(lesson), lesson_key) > 0;
  };
  auto count = lessons.size();
  while (count > 0 && !is_old(lessons[count - 1])) --count;
  return count;
}

}  // namespace

std::string lesson_id(std::string_view lesson) {
  const auto key = lesson_key(lesson);
  boost::crc_32_type crc;
  crc.process_bytes(key.data(), key.size());
  return fmt::format("{:08x}", crc.checksum());
}

LessonBook change_lessons(const Checkout& checkout,
                          const std::function<void(LessonBook&)>& change) {
  const auto& repository = checkout.repository();
  while (true) {
    const auto last = repository.resolve(lessons_ref).value_or(CommitId{});
    const auto before = book_at(repository, last);
    auto book = before;
    change(book);
    if (book == before) return book;
    const auto commit = repository.commit_tree(
        tree_of(repository, book), last.empty() ? std::vector<CommitId>{} : std::vector{last},
        "Update the lessons\n", checkout.author());
    if (repository.move_ref(lessons_ref, last, commit)) return book;
  }
}

std::vector<std::string> stored_lessons(const Checkout& checkout, const RunSpec& spec) {
  const auto& repository = checkout.repository();
  auto lessons = book_at(repository, repository.resolve(lessons_ref).value_or(CommitId{})).lessons;
  if (lessons.empty() || !spec.settings.model) return lessons;
  std::set<std::string> written;
  for (const auto& rule : rules_in(*tree_of_commit(repository, spec.base), "")) {
    if (rule.when != ProjectRule::When::always) continue;
    for (const auto& line : split(rule.text, '\n')) written.insert(lesson_key(line));
  }
  std::erase_if(lessons, [&](const auto& lesson) { return written.contains(lesson_key(lesson)); });
  return lessons;
}

void keep_lessons(const Checkout& checkout, const RunStatus& status) {
  const auto& lessons = status.spec.lessons;
  if (lessons.empty()) return;
  change_lessons(checkout, [&](LessonBook& book) {
    const auto old = old_lessons(book, status);
    for (std::size_t n = 0; n < lessons.size(); ++n) {
      const auto [known, unheard_of] = book.known.emplace(lesson_id(lessons[n]), false);
      const bool removed = known->second;
      if (unheard_of || (n >= old && !removed)) add_lesson(book.lessons, lessons[n]);
    }
    book.known.emplace(mark_of(status.run, lessons.back()), false);
  });
}

}  // namespace afresh
