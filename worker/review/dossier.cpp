#include "worker/review/dossier.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/random.h"
#include "common/spend.h"
#include "common/text/text.h"
#include "prompts/review_evidence.h"
#include "prompts/review_result.h"
#include "prompts/review_task.h"
#include "worker/agent/output_files.h"

namespace afresh {
namespace {

// For a heading, the tags and the line that says where the rest is.
constexpr std::size_t framing_tokens = 70;
constexpr std::size_t least_tokens = 24;
// No text has more, so nothing beyond this many need be read.
constexpr std::size_t bytes_per_token = 16;

// The whole lines at its start that fit.
std::string_view first_lines(std::string_view text, std::size_t tokens) {
  std::size_t end = 0;
  for (auto next = text.find('\n'); next != std::string_view::npos; next = text.find('\n', end)) {
    const auto line = estimate_tokens(text.substr(end, next + 1 - end));
    if (line > tokens) break;
    tokens -= line;
    end = next + 1;
  }
  return text.substr(0, end);
}

class Dossier {
 public:
  Dossier(const Assignment& assignment, const Repository& objects, std::size_t tokens)
      : task_(assignment.task),
        shell_(assignment.shell),
        objects_(objects),
        // The author cannot close a tag whose name it could not know.
        tag_(fmt::format("data-{:08x}", static_cast<std::uint32_t>(random_id()))),
        text_(replace_all(prompts::review_evidence, "{tag}", tag_)),
        tokens_(tokens) {}

  std::string compile() && {
    add("The criterion", fitted("criterion.txt", task_.review.criterion, 3));
    add("The brief", fitted("brief.txt", task_.brief, 3));
    add("What the author says", fenced(fitted("claim.txt", task_.review.claim, 5)));
    const auto files = objects_.git(diff_tree({"--stat=120", "--summary"}));
    if (files.empty()) {
      add("The change", "No file was changed.");
    } else {
      add("The files that changed", fenced(fitted("files.txt", files, 3)));
      add("The diff", diff());
    }
    return std::move(text_);
  }

 private:
  // In the worker's own repository, where no attribute or setting of the author's has a say.
  [[nodiscard]] GitCall diff_tree(std::vector<std::string> options) const {
    options.insert(options.begin(), {"diff-tree", "-r", "--find-renames"});
    options.insert(options.end(), {task_.base.text, task_.start.text});
    return {.arguments = std::move(options), .stop = shell_.stop()};
  }

  // One of `parts` equal shares of what is left.
  [[nodiscard]] std::size_t share(std::size_t parts) const {
    return std::max(less(less(tokens_, estimate_tokens(text_)) / parts, framing_tokens),
                    least_tokens);
  }

  [[nodiscard]] std::string fitted(std::string_view file, std::string_view bytes,
                                   std::size_t parts) const {
    auto whole = printable(shell_.secrets().masked(bytes));
    if (estimate_tokens(whole) <= share(parts)) return whole;
    replace_scratch_file(shell_.scratch() / file, whole);
    return fmt::format("{}\n[all of it is in {}{}]", excerpt_tokens(whole, share(parts)),
                       scratch_prefix, file);
  }

  [[nodiscard]] std::string diff() const {
    constexpr std::string_view file = "change.diff";
    auto call = diff_tree({"--patch"});
    call.output_file = shell_.scratch() / file;
    // Commands own the folder, and git would write through a link under this name.
    replace_scratch_file(call.output_file, "");
    objects_.git(call);
    const auto bytes = read_file(call.output_file, 0, share(1) * bytes_per_token);
    const auto start = printable(replace_all(shell_.secrets().masked_piece(bytes), "\r\n", "\n"));
    const auto shown = first_lines(start, share(1));
    if (shown.size() == start.size() && bytes.size() == fs::file_size(call.output_file)) {
      return fenced(shown);
    }
    return fmt::format("{}\nThe diff goes on. Read {}{} from line {} before you accept.",
                       fenced(shown), scratch_prefix, file, std::ranges::count(shown, '\n') + 1);
  }

  [[nodiscard]] std::string fenced(std::string_view data) const {
    if (trimmed(data).empty()) return {};
    return fmt::format("<{0}>\n{1}{2}</{0}>", tag_, data, data.ends_with('\n') ? "" : "\n");
  }

  void add(std::string_view heading, std::string_view body) {
    if (!trimmed(body).empty()) text_ += fmt::format("\n# {}\n{}\n", heading, trimmed(body));
  }

  const TaskOrder& task_;
  const Shell& shell_;
  const Repository& objects_;
  std::string tag_;
  std::string text_;
  std::size_t tokens_;
};

}  // namespace

std::string_view review_question(const TaskOrder& task) {
  return trimmed(task.review.criterion.empty() ? prompts::review_task : prompts::review_result);
}

std::string review_dossier(const Assignment& assignment, const Repository& objects,
                           std::size_t tokens) {
  return Dossier(assignment, objects, tokens).compile();
}

}  // namespace afresh
