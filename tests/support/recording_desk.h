#pragma once

#include <string>
#include <vector>

#include "common/errors.h"
#include "worker/lease_desk.h"

namespace afresh {

// A desk that keeps what it is told. Only `stopper` may be used from another thread.
struct RecordingDesk : LeaseDesk {
  [[nodiscard]] std::stop_token stop() const override { return stopper.get_token(); }

  void reserve(const Spend& worst_case) override {
    if (reserved.size() == requests_allowed) throw Interrupted();
    reserved.push_back(worst_case);
  }

  void charge(const Spend& spent) override { charged.push_back(spent); }

  void log(LogKind kind, std::string_view text) override {
    entries.push_back({.kind = kind, .text = std::string(text)});
    if (kind == stop_at) stopper.request_stop();
  }

  [[nodiscard]] std::vector<std::string> logged(LogKind kind) const {
    std::vector<std::string> texts;
    for (const auto& entry : entries) {
      if (entry.kind == kind) texts.push_back(entry.text);
    }
    return texts;
  }

  std::stop_source stopper;
  std::optional<LogKind> stop_at;  // The first entry of this kind fires the stop token.
  std::size_t requests_allowed = 1000;
  std::vector<Spend> reserved;
  std::vector<Spend> charged;
  std::vector<LogEntry> entries;
};

}  // namespace afresh
