#include <fmt/format.h>

#include <csignal>
#include <cstdio>

#include "cli/exit_status.h"
#include "cli/json.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "cli/view/look.h"
#include "cli/view/patch.h"
#include "common/edition.h"
#include "common/limits.h"

namespace afresh::verbs {
namespace {

struct DiffFlags {
  std::string task{};
  bool stat{};
  ViewFlags view{};
};

// The later pages name the first one's commits, as the run may move on meanwhile.
void read_patch(Session& session, const Diff& first,
                const std::function<void(std::string_view)>& visit) {
  visit(first.patch);
  GetDiff request{session.run, {}, first.from, first.to, first.patch.size(), limits::frame_bytes};
  for (bool more = first.more; more;) {
    const auto page = session.connection().call<Diff>(request);
    visit(page.patch);
    request.offset += page.patch.size();
    more = page.more;
  }
}

void write_exactly(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    throw std::runtime_error("the patch could not be written whole. Check the space on its disk.");
  }
}

int diff(const PlaceFlags& place, const DiffFlags& flags) {
  const Look look(flags.view, screen::Stream::out);
  Session session(place, ServerOptions::Mode::inspect);
  session.require_edition(oversight_edition);
  const std::uint32_t most = flags.stat ? 0 : limits::frame_bytes;
  const auto first = session.connection().call<Diff>(
      GetDiff{.run = session.run, .task = flags.task, .max_bytes = most});
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  if (place.json) {
    std::string patch;
    if (!flags.stat) read_patch(session, first, [&](std::string_view piece) { patch += piece; });
    print_json(session.run, first, flags.stat ? std::nullopt : std::optional(patch));
  } else if (first.file_count == 0) {
    terminal::say(flags.task.empty() ? fmt::format("Run {} has landed no change.", session.run.text)
                                     : fmt::format("{} has no change to show.", flags.task));
  } else if (flags.stat) {
    look.write(stat_of(first, look.room().columns));
  } else if (look.color || screen::is_terminal(look.stream)) {
    PatchReader reader;
    read_patch(session, first, [&](std::string_view piece) { look.write(reader.take(piece)); });
  } else {
    read_patch(session, first, write_exactly);
  }
  return exit_status::done;
}

}  // namespace

void add_diff(Grammar& grammar) {
  const auto flags = std::make_shared<DiffFlags>();
  auto verb = grammar.parser.verb("diff", "Show what a run has landed, or one task's work",
                                  "diff f3 --stat",
                                  [&grammar, flags] { return diff(grammar.place, *flags); });
  verb.option("task", "TASK", flags->task, "Its id or its file; its work need not have landed");
  verb.flag("--stat", flags->stat, "Only how much each file changed");
  declare_color(verb, flags->view);
  grammar.place_flags(verb);
}

}  // namespace afresh::verbs
