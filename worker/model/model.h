#pragma once
// A language model, whatever its provider.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "schemas/work.h"
#include "worker/lease_desk.h"
#include "worker/model/image.h"
#include "worker/model/provider_memory.h"
#include "worker/secrets.h"

namespace afresh {

struct TokenUsage {
  std::uint64_t input{};       // All of the request, whether cached or not.
  std::uint64_t output{};      // Reasoning included.
  std::uint64_t cache_read{};  // These two are parts of `input`.
  std::uint64_t cache_write{};
};

struct ModelReply {
  std::string text{};
  std::vector<ToolCall> calls{};  // Whole calls only, each with an id of its own.
  bool cut_short{};               // It ran into the limit on output.
  bool refused{};                 // The model or a filter declined, so `text` is no answer.
  TokenUsage usage{};
  bool counted{};       // `usage` is the provider's count, and not a guess.
  Spend cost{};         // What `usage` was charged as.
  std::string model{};  // Who answered: during an outage, the fallback.
};

enum class ToolUse : std::uint8_t { free, forbidden, required };

// How one reply is asked for. None of it changes the cached prefix.
struct Turn {
  // Say it in a message too. Where the provider's own switch would lose the cache, that is used
  // only for a second try, after a reply that did not obey. A reply to `forbidden` holds no call.
  // One to `required` can still lack it, as some models cannot be forced.
  ToolUse tools{};
  std::string tool{};                   // With `required`: this one. Empty: any.
  std::optional<double> temperature{};  // Left out for a model that takes none.
  bool last{};  // No request follows, so none of this one is worth writing to a cache.
};

// This context can go no further, though a fresh one may: the request would pass the ceiling or the
// real window, or the server keeps failing on it.
struct ContextFull : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One context. One thread at a time, but several conversations may share a desk.
class Conversation {
 public:
  virtual ~Conversation() = default;

  virtual void add_user(std::string_view text) = 0;

  // Each call of a reply needs its result before anything else is added or sent. A model that
  // takes no images gets a line that says so in their place.
  virtual void add_result(const ToolCall& call, std::string_view text,
                          const std::vector<Image>& images) = 0;
  void add_result(const ToolCall& call, std::string_view text) { add_result(call, text, {}); }

  // Replaces an earlier result and its images. The reasoning that was signed over the old history
  // is dropped, and the cache is lost from the first change on, so rewrite many at once.
  virtual void rewrite_result(const std::string& call_id, std::string_view text) = 0;

  // Makes this all that the last reply thought and said. Its calls stay, and all signed reasoning
  // is dropped. False if there is no reply yet.
  virtual bool rewrite_thought(std::string_view text) = 0;

  // The tokens of the next request, going by the provider's counts where there are some, and by
  // estimate_tokens() for the rest.
  [[nodiscard]] virtual std::size_t size() const = 0;

  // The run's, or a lower one if the model's real window is smaller than the run says.
  [[nodiscard]] virtual std::size_t ceiling() const = 0;

  // How many more tokens fit.
  [[nodiscard]] std::size_t room() const { return ceiling() - std::min(ceiling(), size()); }

  // Sends the conversation and adds the reply to it. Reserves and charges at the desk, and waits
  // out outages. Throws ContextFull, Interrupted, or SettingsError for what waiting cannot mend.
  virtual ModelReply next(const Turn& turn) = 0;
  ModelReply next() { return next({}); }
};

struct Patience {
  // A model on a CPU can take minutes to read a prompt. A stall doubles both of these.
  Duration first_output = std::chrono::minutes(10);
  Duration stall = std::chrono::minutes(2);
  Duration first_backoff = std::chrono::seconds(1);
  Duration longest_backoff = std::chrono::minutes(1);
  Duration before_fallback = std::chrono::seconds(20);  // A longer hold is not waited for.
};

// What this machine knows about reaching models. Make one for a worker: its copies share `memory`.
struct ModelAccess {
  Secrets secrets{};
  std::string base_url{};  // For a compatible/ model that has no address. It may be sent a key.
  Patience patience{};
  std::shared_ptr<ProviderMemory> memory = std::make_shared<ProviderMemory>();
  std::optional<Model> fallback{};     // The run's. A conversation turns to it during an outage.
  std::vector<std::string> trusted{};  // More addresses that may be sent a key.
  Environment environment{};           // ANTHROPIC_BASE_URL and OPENAI_BASE_URL.
};

// `own_models` were named on this machine, so their addresses are trusted with its keys.
ModelAccess access_from(const Environment& environment, std::string base_url,
                        const std::vector<Model>& own_models = {});

// Those of the four that the run has.
std::vector<Model> models_of(const Settings& settings);

// Throws SettingsError, before any spending, if the model has no address or key, or if nothing
// listens there and no fallback can stand in.
void require_reachable(const Model& model, const ModelAccess& access, const std::stop_token& stop);

std::unique_ptr<Conversation> start_conversation(const Model& model, const ModelAccess& access,
                                                 LeaseDesk& desk, std::string_view system,
                                                 const std::vector<ToolSpec>& tools);

}  // namespace afresh
