#include "worker/model/model.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "worker/model/chat_completions.h"
#include "worker/model/http_stream.h"
#include "worker/model/metered_conversation.h"

namespace afresh {
namespace {

constexpr Duration reach_timeout = std::chrono::seconds(10);

std::string without_last_slashes(const std::string& url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

std::string name_at_provider(const std::string& name) {
  constexpr std::string_view compatible = "compatible/";
  if (name.starts_with(compatible) && name != compatible) return name.substr(compatible.size());
  const bool planned = name.starts_with("anthropic/") || name.starts_with("openai/");
  throw SettingsError(fmt::format(
      "The model '{}' {}. Use --model compatible/NAME, with the --base-url of a Chat Completions "
      "server.",
      name, planned ? "needs a protocol that afresh does not speak yet" : "is not PROVIDER/NAME"));
}

Endpoint endpoint_of(const Model& model, const ModelAccess& access) {
  auto name = name_at_provider(model.name);
  const auto trusted = without_last_slashes(access.base_url);
  const auto url = model.base_url.empty() ? trusted : without_last_slashes(model.base_url);
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    throw SettingsError(fmt::format(
        "{} needs an address that starts with http:// or https://. Give one with --base-url, such "
        "as http://localhost:8080/v1.",
        model.name));
  }
  return {url, std::move(name), url == trusted ? access.secrets.key("AFRESH_API_KEY") : ""};
}

}  // namespace

void require_reachable(const Model& model, const ModelAccess& access, const std::stop_token& stop) {
  const auto url = endpoint_of(model, access).base_url;
  const auto response = HttpClient().connect(url, reach_timeout, stop);
  if (response.end == HttpEnd::stopped) throw Interrupted();
  if (response.end == HttpEnd::whole) return;
  throw SettingsError(access.secrets.masked(
      fmt::format("Cannot connect to {} ({}). Start the model's server, or correct --base-url.",
                  url, response.problem)));
}

std::unique_ptr<Conversation> start_conversation(const Model& model, const ModelAccess& access,
                                                 LeaseDesk& desk, std::string_view system,
                                                 const std::vector<ToolSpec>& tools) {
  auto endpoint = endpoint_of(model, access);
  auto addressed = model;
  addressed.base_url = endpoint.base_url;
  return metered_conversation(chat_completions(std::move(endpoint), access.secrets, system, tools),
                              std::move(addressed), access, desk);
}

}  // namespace afresh
