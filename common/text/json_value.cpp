#include "common/text/json_value.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/text/text.h"

namespace afresh {
namespace {

// Ordered, because some servers make a model write a tool's arguments in the schema's order.
using Json = nlohmann::ordered_json;

// dump() recurses, so depth from a stranger could overflow the stack.
constexpr std::size_t deepest_nesting = 64;

// An ordered object compares each new key with all before it. This allows one of 14,000 members.
constexpr std::size_t most_key_comparisons = 100'000'000;

// Judged before parsing, as the parser's own callback takes quadratic time on a list of objects.
bool is_modest(std::string_view text) {
  std::vector<std::size_t> members;  // Of each list or object that is open.
  std::size_t comparisons = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      if (c == '\\') ++at;
    } else if (c == '{' || c == '[') {
      members.push_back(0);
    } else if (!members.empty() && (c == '}' || c == ']')) {
      members.pop_back();
    } else if (!members.empty() && c == ':') {
      comparisons += members.back()++;
    }
    if (members.size() > deepest_nesting || comparisons > most_key_comparisons) return false;
  }
  return true;
}

}  // namespace

JsonValue JsonValue::parse(std::string_view text) {
  JsonValue result;
  if (!is_modest(text)) return result;
  auto parsed = Json::parse(text, nullptr, false);
  if (!parsed.is_discarded()) result.value_ = std::make_shared<Json>(std::move(parsed));
  return result;
}

bool JsonValue::present() const {
  return value_ && !value_->is_null();
}

bool JsonValue::is_object() const {
  return value_ && value_->is_object();
}

bool JsonValue::is_text() const {
  return value_ && value_->is_string();
}

JsonValue JsonValue::operator[](const std::string& key) const {
  if (!is_object()) return {};
  const auto found = value_->find(key);
  return found == value_->end() ? JsonValue() : part(*found);
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::members() const {
  std::vector<std::pair<std::string, JsonValue>> members;
  if (!is_object()) return members;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    members.emplace_back(key, part(value));
  }
  return members;
}

std::vector<JsonValue> JsonValue::items() const {
  std::vector<JsonValue> items;
  if (!value_ || !value_->is_array()) return items;
  for (const auto& item : *value_) items.push_back(part(item));
  return items;
}

JsonValue JsonValue::first() const {
  return value_ && value_->is_array() && !value_->empty() ? part(value_->front()) : JsonValue();
}

std::string JsonValue::text() const {
  return is_text() ? value_->get<std::string>() : std::string();
}

std::optional<double> JsonValue::number() const {
  if (!value_ || !value_->is_number()) return std::nullopt;
  return value_->get<double>();
}

std::uint64_t JsonValue::count() const {
  return static_cast<std::uint64_t>(std::clamp(number().value_or(0), 0.0, 1e9));
}

std::string JsonValue::dump() const {
  return present() ? value_->dump() : std::string();
}

JsonValue JsonValue::part(const Json& value) const {
  JsonValue result;
  result.value_ = {value_, &value};
  return result;
}

std::string json_quoted(std::string_view bytes) {
  // Every request quotes each id, name and argument of its conversation again, and most are plain.
  if (std::ranges::any_of(bytes, [](char c) { return c < ' ' || c > '~'; }))
    return Json(valid_utf8(bytes)).dump();
  std::string quoted = "\"";
  quoted.reserve(bytes.size() + 2);
  for (const char c : bytes) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted += '"';
}

}  // namespace afresh
