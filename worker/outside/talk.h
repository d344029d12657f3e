#pragma once
// One conversation with an outside agent: a prompt goes in, events come out, and it ends. Claims,
// notes, caps and waiting are all decided above this.

#include <cstdint>
#include <string>
#include <string_view>

#include "schemas/work.h"
#include "worker/workspace/shell.h"

namespace afresh {

// Hears what the agent does, as it does it. It cuts messages and calls short, so those come with
// their keys masked. Only the talk's thread calls.
class TalkListener {
 public:
  virtual ~TalkListener() = default;

  virtual void said(std::string_view text) = 0;  // A whole message, not a piece of one.
  virtual void called(std::string_view tool, std::string_view input) = 0;
  virtual void observed(std::string_view output) = 0;  // A tool's result, stderr or junk.

  // All that this conversation has spent so far. Zero for what the agent does not tell.
  virtual void spent(const Spend& in_all) = 0;
  // How full its context is, in tokens. `window` is 0 if the agent does not tell.
  virtual void filled(std::uint64_t used, std::uint64_t window) = 0;

  // Ask after each event. Once it is true, end the agent and return TalkEnding::cut.
  [[nodiscard]] virtual bool has_had_enough() const = 0;
};

struct Talk {
  Shell& shell;     // Its directory is where the agent works.
  Command command;  // Whole, with all arguments.
  std::string prompt;
  Duration timeout;    // For the whole conversation.
  bool may_use_tools;  // Not as the scheduler, which is refused whatever it asks leave for.
  TalkListener& listener;
  std::string model{};  // --agent-model. Only over ACP is it not in the command.
};

enum class TalkEnding : std::uint8_t {
  answered,
  cut,  // The listener had had enough.
  timed_out,
  fault,    // It died, flooded or made no sense. This costs the iteration.
  outage,   // Its provider is down, or a usage limit is reached. Waiting mends it.
  refused,  // It is logged out, or has a wrong key or no credit. Only a person can mend it.
  missing,  // Its program is not installed.
};

struct TalkEnd {
  TalkEnding ending{};
  std::string answer{};    // Its last message, however it ended.
  std::string why{};       // For the last four endings. With `fault`, in whole sentences.
  Duration retry_after{};  // With `outage`, if it says when.
};

// Each way to hold a talk is a function `TalkEnd talk_...(const Talk&)`. It leaves no process
// behind, and throws Interrupted on a stop.

}  // namespace afresh
