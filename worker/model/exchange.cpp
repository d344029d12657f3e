#include "worker/model/exchange.h"

#include <algorithm>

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
  explicit ResponseReader(ReplyReader& reply) : reply_(reply) {}

  Flow read(std::string_view bytes) {
    const auto output_before = state().output_bytes;
    received_ += bytes.size();
    read_events(events_.feed(bytes));
    if (state().over || too_large()) return Flow::enough;
    return state().output_bytes > output_before ? Flow::progress : Flow::idle;
  }

  std::optional<ProviderFault> finish(const HttpResponse& response, const Secrets& secrets) {
    if (response.refused()) return classify_error(response.status, response.error_body, secrets);
    if (too_large())
      return ProviderFault{
          FaultKind::garbled,
          "the reply is over 1 MiB, or its stream over 16; see that the server obeys --max-reply"};
    const bool ended_in_mid_event = response.end == HttpEnd::whole && !read_rest();
    if (!state().error.empty()) return classify_error(200, state().error, secrets);
    if (state().whole) return std::nullopt;
    if (response.end != HttpEnd::whole) {
      const auto kind = response.sent ? FaultKind::broken : FaultKind::outage;
      return ProviderFault{response.end == HttpEnd::unusable ? FaultKind::address : kind,
                           secrets.masked(response.problem)};
    }
    if (!has_events_ && state().output_bytes == 0 && !events_.other_lines().empty()) {
      return ProviderFault{
          .kind = FaultKind::address,
          .message = "not a model's reply: " + headline(secrets.masked(events_.other_lines()), 100),
          .status = 200};
    }
    if (state().unreadable && !ended_in_mid_event) {
      return ProviderFault{FaultKind::garbled, "the reply cannot be read"};
    }
    return ProviderFault{FaultKind::broken, "the reply broke off"};
  }

 private:
  const ReplyState& state() const { return reply_.state(); }

  bool too_large() const {
    return received_ > response_bytes || state().output_bytes > reply_bytes;
  }

  void read_events(const std::vector<std::string>& events) {
    for (const auto& data : events) reply_.read(data);
    has_events_ = has_events_ || !events.empty();
  }

  // False if what was left over is only the start of an event.
  bool read_rest() {
    if (state().over) return true;
    read_events(events_.finish());
    if (state().unreadable) return false;
    const std::string_view body = events_.other_lines();
    // Older builds of llama.cpp send errors in a field of their own.
    if (body.starts_with("error:")) {
      reply_.read(R"({"error":)" + std::string(body.substr(6)) + "}");
    } else if (!body.empty() && state().output_bytes == 0) {
      reply_.read(body);
      return !has_events_ || !state().unreadable;
    }
    return true;
  }

  ReplyReader& reply_;
  EventStream events_;
  std::size_t received_ = 0;
  bool has_events_ = false;
};

}  // namespace

Exchange exchange_once(HttpClient& http, const HttpRequest& request, ReplyReader& reply,
                       Silences silences, const Secrets& secrets, const std::stop_token& stop) {
  ResponseReader reader(reply);
  const auto response = http.send(
      request, [&](std::string_view bytes) { return reader.read(bytes); }, silences, stop);
  Exchange exchange{.fault = reader.finish(response, secrets),
                    .reply = reply.state(),
                    .stalled = response.end == HttpEnd::stalled};
  const auto& state = exchange.reply;
  const bool has_begun = state.output_bytes > 0 || state.reasons_unseen || state.usage;
  const bool misdirected = exchange.fault && exchange.fault->kind == FaultKind::address;
  const bool reached_model = response.sent && !response.refused() && !misdirected;
  exchange.billable = reached_model && (state.error.empty() || has_begun);
  if (exchange.fault) {
    exchange.fault->retry_after = std::max(exchange.fault->retry_after, response.retry_after);
  } else {
    exchange.parts = reply.parts();
  }
  return exchange;
}

}  // namespace afresh
