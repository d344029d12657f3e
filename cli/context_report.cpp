#include "cli/context_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "cli/json_parts.h"
#include "cli/terminal.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

using Kind = ContextEntry::Kind;

constexpr std::size_t name_bytes = 60;

template <class Part>
std::uint64_t tokens_of(std::span<Part> parts) {
  std::uint64_t sum = 0;
  for (const auto& part : parts) sum += part.share.tokens;
  return sum;
}

// Afterwards they add up to `total` exactly.
template <class Part>
void scale(std::span<Part> parts, std::uint64_t total) {
  auto weight = tokens_of(parts);
  for (auto& part : parts) {
    const auto own = part.share.tokens;
    const auto fraction =
        own == weight ? 1 : static_cast<double>(own) / static_cast<double>(weight);
    part.share.tokens =
        static_cast<std::uint64_t>(std::round(fraction * static_cast<double>(total)));
    total -= part.share.tokens;
    weight -= own;
  }
}

std::string_view layer_name(ContextLayer layer) {
  return context_layer_names.at(static_cast<std::size_t>(layer));
}

}  // namespace

std::optional<RequestContents> ContextReport::take(const LogEntry& logged) {
  const auto entry = context_entry_of(logged);
  if (!entry) return std::nullopt;
  if (entry->kind == Kind::close) {
    open_.erase(entry->context);
    return std::nullopt;
  }
  auto& context = open_[entry->context];
  std::optional<RequestContents> request;
  if (entry->kind == Kind::open) {
    context.next = {.iteration = entry->iteration, .purpose = entry->purpose};
  } else if (entry->kind == Kind::reply) {
    context.next.time = logged.time;
    context.next.task = logged.task;
    request = settle(context, *entry);
    context.last_reply = context.parts.size();
  } else if (entry->kind == Kind::rethink) {
    if (context.last_reply < context.parts.size() && !entry->shares.empty()) {
      context.parts[context.last_reply].share = entry->shares[0];
    }
    context.rethought = true;
    return std::nullopt;
  } else if (entry->kind == Kind::rewrite) {
    const auto result = std::ranges::find(context.parts, entry->call_id, &Part::call_id);
    if (result != context.parts.end() && !entry->shares.empty()) result->share = entry->shares[0];
    ++context.next.masked;
    return std::nullopt;
  }
  for (const auto& share : entry->shares) context.parts.push_back({share, entry->call_id});
  return request;
}

RequestContents ContextReport::settle(Context& context, const ContextEntry& reply) {
  // The growth of the count goes to what is new, so that a part keeps its size from line to line.
  // Masking and an edited thought also drop reasoning, and then all are measured again.
  const std::span all(context.parts);
  const auto added = all.subspan(context.settled);
  const auto before = tokens_of(all.first(context.settled));
  const bool altered = std::exchange(context.rethought, false) || context.next.masked > 0;
  if (!altered && before < reply.usage.input && !added.empty()) {
    scale(added, reply.usage.input - before);
  } else {
    scale(all, reply.usage.input);
  }
  context.settled = all.size();

  ++context.next.number;
  auto request = context.next;
  context.next.masked = 0;
  request.model = reply.model;
  request.ceiling = reply.ceiling;
  request.usage = reply.usage;
  request.counted = reply.counted;
  for (const auto& [share, call_id] : all) {
    request.layers.at(static_cast<std::size_t>(share.layer)) += share.tokens;
  }
  for (const auto& part : added) request.added.push_back(part.share);
  return request;
}

std::string request_as_text(const RequestContents& request) {
  std::vector<std::string> layers;
  for (std::size_t i = 0; i < request.layers.size(); ++i) {
    if (request.layers.at(i) == 0) continue;
    layers.push_back(
        fmt::format("{} {}", context_layer_names.at(i), format_count(request.layers.at(i))));
  }
  std::vector<std::string> added;
  added.reserve(request.added.size());
  for (const auto& share : request.added) {
    added.push_back(
        fmt::format("{} {}", headline(share.name, name_bytes), format_count(share.tokens)));
  }
  const auto text = fmt::format(
      "{}{}, request {}: {}{} of {} tokens, {} cached\n{}\nnew: {}{}",
      request.iteration == 0 ? "" : fmt::format("iteration {}, ", request.iteration),
      request.purpose, request.number, request.counted ? "" : "about ",
      format_count(request.usage.input), format_count(request.ceiling),
      format_count(request.usage.cache_read), fmt::join(layers, ", "), fmt::join(added, ", "),
      request.masked == 0 ? "" : "\nmasked: " + counted(request.masked, "old result"));
  return terminal::format({request.time, LogKind::event, request.task, text}, true);
}

std::string request_as_json(const RequestContents& request) {
  using namespace json_parts;
  Json layers;
  for (std::size_t i = 0; i < request.layers.size(); ++i)
    layers[std::string(context_layer_names.at(i))] = request.layers.at(i);
  const auto share_of = [](const ContextShare& share) -> Json {
    return {{"layer", layer_name(share.layer)},
            {"name", printable(share.name)},
            {"tokens", share.tokens}};
  };
  return line_of({{"time_ms", request.time.time_since_epoch().count()},
                  {"task", or_null(request.task.text)},
                  {"iteration", request.iteration},
                  {"purpose", printable(request.purpose)},
                  {"request", request.number},
                  {"model", printable(request.model)},
                  {"ceiling", request.ceiling},
                  {"input_tokens", request.usage.input},
                  {"cached_tokens", request.usage.cache_read},
                  {"output_tokens", request.usage.output},
                  {"counted", request.counted},
                  {"layers", layers},
                  {"added", list_of(request.added, share_of)},
                  {"masked", request.masked}});
}

}  // namespace afresh
