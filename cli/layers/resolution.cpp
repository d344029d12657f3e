#include "cli/layers/resolution.h"

#include <fmt/format.h>

#include <initializer_list>

#include "cli/options/agent_presets.h"
#include "common/errors.h"
#include "common/text/file_placeholder.h"

namespace afresh {
namespace {

using Names = std::initializer_list<const char*>;

std::string provider_in(const std::string& model) {
  return model.substr(0, model.find('/'));
}

class Resolution {
 public:
  explicit Resolution(const std::vector<Layer>& layers) : layers_(layers) {
    for (const auto& layer : layers) {
      for (const auto& [key, stated] : layer) values_.insert_or_assign(key, stated);
    }
    std::erase_if(values_, [](const auto& entry) { return entry.second.words.empty(); });
  }

  Layer result(const std::string& verb) && {
    settle_rivals();
    fit_to_verb(verb);
    fit_to_tasks();
    fit_to_agent();
    tie("setup", {"setup-input"});
    tie("check", {"junit"});
    tie("junit", {"retest", "must-pass", "allow-renamed", "allow-removed"});
    tie("strategy", {"samples"});
    tie("join", {"key"});
    drop_unless(has_any({"web"}) || verb == "web", {"web-port"});
    drop_unless(has_any({"join", "state"}), {"detach", "require"});
    drop_unless(!has_any({"detach"}),
                {"web", "web-port", "events", "notify", "webhook", "push", "pr"});
    return std::move(values_);
  }

 private:
  [[nodiscard]] bool has_any(Names keys) const {
    return std::ranges::any_of(keys, [&](const char* key) { return values_.contains(key); });
  }

  static std::string word_in(const Layer& layer, const std::string& key) {
    const auto found = layer.find(key);
    return found == layer.end() || found->second.words.empty() ? "" : found->second.words.front();
  }

  [[nodiscard]] std::string word(const std::string& key) const { return word_in(values_, key); }

  [[nodiscard]] const Layer& layer_of(const std::string& key) const {
    return layers_.at(static_cast<std::size_t>(values_.at(key).rank));
  }

  void drop(const std::string& key) {
    if (values_.contains(key) && values_.at(key).rank != Rank::command_line) values_.erase(key);
  }

  void drop_unless(bool applies, Names keys) {
    if (applies) return;
    for (const auto* key : keys) drop(key);
  }

  // Of two keys that exclude each other, the higher stays.
  void rivals(const char* one, const char* other) {
    if (!values_.contains(one) || !values_.contains(other)) return;
    const auto first = values_.at(one);
    const auto second = values_.at(other);
    if (first.rank != second.rank) {
      drop(first.rank < second.rank ? one : other);
    } else if (first.rank != Rank::command_line) {
      throw SettingsError(fmt::format("{} ({}) and {} ({}) cannot go together. Remove one.", one,
                                      first.place, other, second.place));
    }
  }

  // Whether `key` was stated beside a value of `owner` that no longer holds.
  [[nodiscard]] bool is_stale(const char* key, const char* owner) const {
    if (!values_.contains(key) || word_in(layer_of(key), owner).empty()) return false;
    return !values_.contains(owner) || layer_of(key).at(owner).words != values_.at(owner).words;
  }

  // These keys say more about `owner`, and go when it does.
  void tie(const char* owner, Names keys) {
    for (const auto* key : keys) drop_unless(has_any({owner}) && !is_stale(key, owner), {key});
  }

  void settle_rivals() {
    rivals("model", "agent");
    rivals("json", "events");
    rivals("base", "include-dirty");
    // --join overrules --state by itself, but only a higher one should.
    if (has_any({"state"}) && has_any({"join"}) &&
        values_.at("state").rank > values_.at("join").rank) {
      drop("join");
    }
    for (const auto* limit : {"network", "max-memory", "max-processes"}) {
      if (word("sandbox") == "off" && word(limit) != "on") rivals("sandbox", limit);
    }
  }

  void fit_to_verb(const std::string& verb) {
    // No draft of specs could turn a red check green.
    drop_unless(verb != "specs", {"check", "task-check", "judge"});
    drop_unless(verb != "ask", {"review", "judge", "push", "pr"});
    drop_unless(verb == "run" || verb == "mcp", {"approve-plan"});
    drop_unless(verb != "mcp", {"json", "detach"});
    // A report, and one task's answer, have no JSON.
    drop_unless(verb != "report" && (verb != "answers" || !has_any({"task"})), {"json"});
    drop_unless(!has_any({"dry-run", "plan-only"}),
                {"approve-plan", "pilot", "detach", "web", "notify", "webhook", "push", "pr"});
  }

  void fit_to_tasks() {
    const bool each =
        has_any({"each", "each-dir", "each-from", "each-error", "matching", "eliminate"});
    drop_unless(each, {"exec", "exclude", "chunk"});
    drop_unless(each || has_any({"plan"}), {"pilot"});
    drop_unless(each || !names_file(word("task-check")), {"task-check"});
    // A plan's items run in their order, unless a person says that they need not.
    drop_unless(!has_any({"plan"}), {"jobs"});
  }

  void fit_to_agent() {
    for (const auto* key :
         {"context-window", "context-ceiling", "max-reply", "effort", "price", "scheduler-model",
          "escalate-model", "fallback-model", "agent-model", "agent-arg", "completion-promise"}) {
      drop_unless(!is_stale(key, "model") && !is_stale(key, "agent"), {key});
    }
    const bool built_in = has_any({"model"});
    const auto agent = word("agent");
    drop_unless(built_in,
                {"context-window", "max-reply", "effort", "scheduler-model", "escalate-model",
                 "fallback-model", "mcp-config", "strategy", "samples"});
    const bool preset = is_preset_name(agent) || agent.starts_with("acp:");
    drop_unless(preset, {"agent-model", "agent-arg"});
    drop_unless(built_in || preset, {"models-file"});
    for (const auto* key : {"context-ceiling", "price"}) {
      drop_unless(built_in || (has_any({key}) && layer_of(key).contains("agent")), {key});
    }
    drop_unless(built_in || !agent.empty(), {"max-cost", "max-tokens", "judge"});
    if (!has_any({"base-url"})) return;
    // An address serves one provider, and must never get another's key.
    const auto beside = word_in(layer_of("base-url"), "model");
    drop_unless(provider_in(word("model")) == (beside.empty() ? "compatible" : provider_in(beside)),
                {"base-url"});
  }

  const std::vector<Layer>& layers_;
  Layer values_;
};

}  // namespace

Layer resolve(const std::vector<Layer>& layers, const std::string& verb) {
  return Resolution(layers).result(verb);
}

}  // namespace afresh
