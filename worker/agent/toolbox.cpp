#include "worker/agent/toolbox.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/lessons.h"
#include "common/limits.h"
#include "common/overloaded.h"
#include "common/spend.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/agent/tool_refusal.h"

namespace afresh {
namespace {

// Of one command, for its file: half from the start of the output, half from the end.
constexpr std::size_t kept_output_bytes = 2 * limits::mib;
// So that one agent cannot push out what all the others have learnt.
constexpr std::size_t lessons_per_iteration = 5;

std::size_t most_children(const TaskOrder& task) {
  return std::min<std::size_t>(task.may_split, limits::children_per_split);
}

Observation changed(const std::string& path, std::string text) {
  return {.text = std::move(text), .may_have_changed_files = true, .path = path};
}

}  // namespace

Toolbox::Toolbox(Workshop& workshop, const TaskOrder& task, unsigned depth,
                 RunSubagent run_subagent)
    : workshop_(workshop),
      task_(task),
      depth_(depth),
      run_subagent_(std::move(run_subagent)),
      files_(workshop.assignment.shell.directory(), workshop.access.secrets,
             workshop.assignment.shell.scratch()),
      tools_(agent_tools()) {
  std::erase_if(tools_, [&](const ToolSpec& tool) { return !why_withheld(tool.name).empty(); });
  for (auto& tool : tools_) {
    tool.description =
        replace_all(tool.description, "{children}", std::to_string(most_children(task)));
  }
}

void Toolbox::add_server_tools(const McpServers& servers) {
  const std::size_t ceiling =
      workshop_.ceiling > 0 ? workshop_.ceiling : workshop_.model.context_ceiling;
  const auto spare = less(ceiling, limits::agent_overhead_tokens + estimate_tokens(task_.brief));
  auto offer = servers.offer(std::min(ceiling / 8, spare / 4));
  tools_.insert(tools_.end(), offer.tools.begin(), offer.tools.end());
  server_notes_ = std::move(offer.notes);
}

std::string Toolbox::why_withheld(std::string_view tool) const {
  if (task_.step == Step::review && tool != "bash" && tool != "read") {
    return "A review only looks, and ends with verdict.";
  }
  if (task_.asks && (tool == "edit" || tool == "write" || tool == "remember" || tool == "split")) {
    return "Answering a question changes nothing.";
  }
  if (tool == "note" && depth_ > 0) return "A subagent keeps no notes. Put them in your report.";
  if (tool == "split" && task_.may_split == 0) return "This task cannot be split. Do it yourself.";
  if (tool == "delegate" && depth_ >= limits::subagent_depth) {
    return fmt::format("Subagents go at most {} deep. Do it yourself.", limits::subagent_depth);
  }
  return {};
}

void Toolbox::require_offered(const std::string& tool) const {
  if (const auto why = why_withheld(tool); !why.empty()) throw ToolRefusal(why);
  if (std::ranges::find(tools_, tool, &ToolSpec::name) != tools_.end()) return;
  std::vector<std::string_view> names;
  names.reserve(tools_.size());
  for (const auto& offered : tools_) names.emplace_back(offered.name);
  throw ToolRefusal(fmt::format("There is no tool named {}. The tools are {}.", headline(tool, 64),
                                fmt::join(names, ", ")));
}

Observation Toolbox::use(const ToolCall& call, std::size_t max_tokens, bool after_mishap) {
  const Overloaded carry_out{[&](const action::Bash& command) { return bash(command); },
                             [&](const action::Read& file) { return read(file, max_tokens); },
                             [&](const action::Edit& edit) {
                               return changed(edit.path,
                                              files_.edit(edit.path, edit.old_text, edit.new_text));
                             },
                             [&](const action::Write& write) {
                               return changed(write.path, files_.write(write.path, write.content));
                             },
                             [&](const action::Note& notes) { return note(notes); },
                             [&](const action::Remember& lesson) { return remember(lesson); },
                             [&](const action::Delegate& job) { return delegate(job); },
                             [&](const action::Split& parts) { return split(parts); },
                             [&](const action::Finish& end) { return finish(end, after_mishap); }};

  Observation observation;
  try {
    if (auto& servers = workshop_.servers; servers && servers->takes(call)) {
      observation = use_server(*servers, call, max_tokens);
    } else {
      require_offered(call.name);
      observation = std::visit(carry_out, action_of(call));
    }
  } catch (const ToolRefusal& refusal) {
    observation = {.text = fmt::format("Error: {}", refusal.what()), .refused = true};
  }
  observation.text = printable(workshop_.access.secrets.masked(observation.text));
  return observation;
}

Observation Toolbox::use_server(McpServers& servers, const ToolCall& call, std::size_t max_tokens) {
  auto result = servers.use(call);
  // Masked before it is cut, or the cut could leave half a secret.
  Observation observation{
      .text = excerpt(workshop_.access.secrets.masked(result.text), kept_output_bytes),
      .shown_bytes = limits::output_bytes,
      .failed = result.failed,
      .maskable = true};
  // Text keeps a quarter of the room.
  auto room = max_tokens - std::min(max_tokens / 4, estimate_tokens(observation.text));
  for (auto& image : result.images) {
    if (image_tokens(image) <= room) {
      room -= image_tokens(image);
      observation.images.push_back(std::move(image));
    } else {
      observation.text += fmt::format("\n[no room for an image now; to see it, read {}]",
                                      workshop_.outputs.keep(image.bytes));
    }
  }
  return observation;
}

Observation Toolbox::bash(const action::Bash& bash) {
  const auto longest = workshop_.assignment.settings.limits.command_timeout;
  const auto timeout = bash.timeout > Duration::zero() ? std::min(bash.timeout, longest) : longest;
  // A model that types {file}, as in a Python f-string, means those very characters.
  const bool literal = names_file(bash.command);
  const auto finished = workshop_.assignment.shell.run({bash.command, literal ? "" : task_.file},
                                                       timeout, kept_output_bytes);

  auto text = finished.output;
  if (!finished.succeeded() && !text.empty() && !text.ends_with('\n')) text += '\n';
  if (finished.timed_out) {
    text += fmt::format("[timed out after {}]", format_duration(timeout));
  } else if (finished.exit_code != 0) {
    text += fmt::format("[exit code {}]", finished.exit_code);
  } else if (trimmed(text).empty()) {
    text = "[exit code 0, no output]";
  }
  return {.text = std::move(text),
          .shown_bytes = limits::output_bytes,
          .may_have_changed_files = true,
          .waited = bash.command.find("sleep ") != std::string::npos,
          .maskable = true,
          .command = bash.command};
}

Observation Toolbox::read(const action::Read& read, std::size_t max_tokens) const {
  Observation observation{.maskable = true, .path = read.path};
  auto image = files_.image(read.path);
  if (!image) {
    observation.text = files_.read(read.path, read.lines, max_tokens);
    return observation;
  }
  if (image_tokens(*image) > max_tokens) {
    throw ToolRefusal("There is no room for this image now. Read it alone, or a smaller copy.");
  }
  observation.text = fmt::format("[{}: {}, {}]", read.path, image->media_type,
                                 counted(image->bytes.size(), "byte"));
  observation.images.push_back(std::move(*image));
  return observation;
}

Observation Toolbox::note(const action::Note& note) {
  new_notes_ = excerpt(note.text, limits::notes_bytes);
  if (note.text.size() <= limits::notes_bytes) return {"Saved."};
  return {fmt::format("Saved, but the middle was cut. Notes hold {} bytes.", limits::notes_bytes)};
}

Observation Toolbox::remember(const action::Remember& remember) {
  const auto key = lesson_key(remember.lesson);
  if (key.empty() || trimmed(remember.lesson).size() > lesson_bytes) {
    throw ToolRefusal(fmt::format("A lesson is one sentence of at most {} bytes.", lesson_bytes));
  }
  const auto is_in = [&](const std::vector<std::string>& lessons) {
    return std::ranges::find(lessons, key, lesson_key) != lessons.end();
  };
  if (is_in(task_.lessons) || is_in(workshop_.lessons)) return {"That is known already."};
  if (workshop_.lessons.size() >= lessons_per_iteration) {
    return {fmt::format("Not kept: an iteration adds at most {} lessons.", lessons_per_iteration)};
  }
  workshop_.lessons.push_back(tidy_lesson(remember.lesson));
  return {"Remembered."};
}

Observation Toolbox::delegate(const action::Delegate& delegate) {
  if (trimmed(delegate.prompt).empty()) throw ToolRefusal("`prompt` is empty.");
  require_room_for("`prompt`", delegate.prompt);
  if (workshop_.subagents >= limits::subagents_per_iteration) {
    throw ToolRefusal(fmt::format("An iteration has at most {} subagents. Do it yourself.",
                                  limits::subagents_per_iteration));
  }
  ++workshop_.subagents;
  return {.text = run_subagent_(delegate.prompt),
          .shown_bytes = limits::summary_bytes,
          .may_have_changed_files = true};
}

Observation Toolbox::split(const action::Split& split) const {
  if (split.children.size() > most_children(task_)) {
    throw ToolRefusal(fmt::format("This task can be split into at most {}.",
                                  counted(most_children(task_), "task")));
  }
  std::vector<std::string_view> ids;
  for (const auto& child : split.children) {
    require_room_for("The brief of " + child.id.text, child.brief);
    ids.emplace_back(child.id.text);
  }
  const auto summary = fmt::format(
      "I split the task into {}. When they have ended, I check their work and do what is left.",
      fmt::join(ids, ", "));
  return {.finish = action::Finish{Ending::unclaimed, summary}, .children = split.children};
}

Observation Toolbox::finish(action::Finish finish, bool after_mishap) const {
  if (finish.ending == Ending::claimed && after_mishap) {
    throw ToolRefusal(
        "Not finished, as another call in this reply failed. See to that, then finish.");
  }
  const bool owes_answer = task_.research || task_.asks || depth_ > 0;
  if (finish.ending == Ending::claimed && owes_answer && trimmed(finish.summary).empty()) {
    throw ToolRefusal("Put your answer in `summary`.");
  }
  return {.finish = std::move(finish)};
}

void Toolbox::require_room_for(std::string_view what, std::string_view brief) const {
  // A brief that fills its context would leave no room for the work.
  const auto most = less(workshop_.ceiling, limits::agent_overhead_tokens) / 2;
  if (estimate_tokens(brief) <= most && brief.size() <= limits::prompt_bytes) return;
  throw ToolRefusal(fmt::format("{} is too long. Keep it under {} words.", what, most / 2));
}

}  // namespace afresh
