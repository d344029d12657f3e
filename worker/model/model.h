#pragma once
// A language model, whatever its provider.

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "schemas/work.h"
#include "worker/lease_desk.h"
#include "worker/model/provider_memory.h"
#include "worker/secrets.h"

namespace afresh {

struct ModelReply {
  std::string text{};
  std::vector<ToolCall> calls{};  // Whole calls only, each with an id.
  bool cut_short{};               // It ran into the limit on output.
};

// This context can go no further, though a fresh one may: the request would pass the ceiling or the
// real window, or the server keeps failing on it.
struct ContextFull : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One context: it only grows, and is thrown away whole. One thread at a time.
class Conversation {
 public:
  virtual ~Conversation() = default;

  virtual void add_user(std::string_view text) = 0;
  virtual void add_result(const ToolCall& call, std::string_view text) = 0;

  // How many more tokens fit under the ceiling, going by the provider's last count where there is
  // one, and by estimate_tokens() for the rest.
  [[nodiscard]] virtual std::size_t room() const = 0;

  // Sends the conversation and adds the reply to it. Reserves and charges at the desk, and waits
  // out outages. Throws ContextFull, Interrupted, or SettingsError for what waiting cannot mend.
  virtual ModelReply next() = 0;
};

struct Patience {
  // A model on a CPU can take minutes to read a prompt. A stall doubles both of these.
  Duration first_output = std::chrono::minutes(10);
  Duration stall = std::chrono::minutes(2);
  Duration first_backoff = std::chrono::seconds(1);
  Duration longest_backoff = std::chrono::minutes(1);
};

// What this machine knows about reaching models. Make one for a worker: its copies share `memory`.
struct ModelAccess {
  Secrets secrets{};
  std::string base_url{};  // The only address, besides a provider's own, that may be sent a key.
  Patience patience{};
  std::shared_ptr<ProviderMemory> memory = std::make_shared<ProviderMemory>();
};

// Throws SettingsError, before any spending, if the model has no address or nothing listens there.
void require_reachable(const Model& model, const ModelAccess& access, const std::stop_token& stop);

std::unique_ptr<Conversation> start_conversation(const Model& model, const ModelAccess& access,
                                                 LeaseDesk& desk, std::string_view system,
                                                 const std::vector<ToolSpec>& tools);

}  // namespace afresh
