#include "worker/model/exchange.h"

#include "common/limits.h"
#include "common/text/text.h"
#include "worker/model/event_stream.h"

namespace afresh {
namespace {

// For a server that ignores max_tokens. On the wire, each token has a chunk of its own around it.
constexpr std::size_t reply_bytes = 1 * limits::mib;
constexpr std::size_t response_bytes = 16 * limits::mib;

class ResponseReader {
 public:
  explicit ResponseReader(Protocol& protocol) : protocol_(protocol) {}

  Flow read(std::string_view bytes) {
    const auto output_before = state().output_bytes;
    received_ += bytes.size();
    for (const auto& data : events_.feed(bytes)) protocol_.read(data);
    if (state().over || too_large()) return Flow::enough;
    return state().output_bytes > output_before ? Flow::progress : Flow::idle;
  }

  std::optional<ProviderFault> finish(const HttpResponse& response, const Secrets& secrets) {
    if (response.refused()) return classify_error(response.status, response.error_body, secrets);
    if (too_large()) return ProviderFault{FaultKind::garbled, "the reply is too large"};
    const bool ended_in_mid_event = response.end == HttpEnd::whole && !read_rest();
    if (!state().error.empty()) return classify_error(200, state().error, secrets);
    if (state().whole) return std::nullopt;
    if (response.end != HttpEnd::whole) {
      return ProviderFault{
          response.end == HttpEnd::unusable ? FaultKind::address : FaultKind::outage,
          secrets.masked(response.problem)};
    }
    if (state().output_bytes == 0 && !events_.other_lines().empty()) {
      return ProviderFault{
          FaultKind::address,
          "not a model's reply: " + headline(secrets.masked(events_.other_lines()), 100)};
    }
    if (state().unreadable && !ended_in_mid_event) {
      return ProviderFault{FaultKind::garbled, "the reply cannot be read"};
    }
    return ProviderFault{FaultKind::outage, "the reply broke off"};
  }

 private:
  const ReplyState& state() const { return protocol_.reply_state(); }

  bool too_large() const {
    return received_ > response_bytes || state().output_bytes > reply_bytes;
  }

  // False if what was left over is only the start of an event.
  bool read_rest() {
    if (state().over) return true;
    for (const auto& data : events_.finish()) protocol_.read(data);
    if (state().unreadable) return false;
    const std::string_view body = events_.other_lines();
    // Older builds of llama.cpp send errors in a field of their own.
    if (body.starts_with("error:")) {
      protocol_.read(R"({"error":)" + std::string(body.substr(6)) + "}");
    } else if (!body.empty() && state().output_bytes == 0) {
      protocol_.read(body);
    }
    return true;
  }

  Protocol& protocol_;
  EventStream events_;
  std::size_t received_ = 0;
};

}  // namespace

Exchange exchange_once(HttpClient& http, Protocol& protocol, std::uint64_t max_output_tokens,
                       Silences silences, const Secrets& secrets, const std::stop_token& stop) {
  ResponseReader reader(protocol);
  const auto response = http.post(
      protocol.begin_request(max_output_tokens),
      [&](std::string_view bytes) { return reader.read(bytes); }, silences, stop);
  auto fault = reader.finish(response, secrets);
  const auto& reply = protocol.reply_state();
  const bool only_an_error =
      response.refused() || (!reply.error.empty() && reply.output_bytes == 0 && !reply.usage);
  return {.fault = std::move(fault),
          .billable = response.sent && !only_an_error,
          .stalled = response.end == HttpEnd::stalled,
          .retry_after = response.retry_after};
}

}  // namespace afresh
