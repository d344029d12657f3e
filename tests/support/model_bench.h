#pragma once

#include <memory>
#include <string>

#include "tests/support/recording_desk.h"
#include "tests/support/scripted_model.h"
#include "worker/model/model.h"

namespace afresh {

// A scripted model and all that is needed to talk to it, with short waits between tries.
struct ModelBench {
  static constexpr auto key = "sk-fake-0123456789abcdef";

  explicit ModelBench(ModelScript script) : server(std::move(script)) {}

  // One that holds a first user message.
  std::unique_ptr<Conversation> start(std::string_view text = "hello") {
    auto conversation = start_conversation(model, access, desk, "Be brief.",
                                           {{"look", "Look.", R"({"type":"object"})"}});
    conversation->add_user(text);
    return conversation;
  }

  ScriptedModel server;
  Model model{.name = "compatible/tiny",
              .context_window = 100'000,
              .context_ceiling = 40'000,
              .price = Price{2, 10}};
  ModelAccess access{.secrets = Secrets(Environment{{"AFRESH_API_KEY", key}}),
                     .base_url = server.url(),
                     .patience = {.first_backoff = Duration(2), .longest_backoff = Duration(8)}};
  RecordingDesk desk;
};

}  // namespace afresh
