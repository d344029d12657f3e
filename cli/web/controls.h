#pragma once
// What the page's buttons do. Any thread may call. Each returns a sentence for the person, or
// throws.

#include <future>

#include "cli/web/orchestrators.h"
#include "common/process/process.h"

namespace afresh::web {

// As they would be typed. Empty: unchanged.
struct NewCaps {
  std::string cost{};
  std::string tokens{};
  std::string time{};
};

class Controls {
 public:
  Controls(const PlaceFlags& place, Orchestrators& orchestrators, std::stop_token stop);

  // Before any other call: this process follows that run, and with `hosts` it runs it too.
  void follow(const RunId& run, bool hosts);

  // The run that this process follows was paused from the page, and not resumed since.
  [[nodiscard]] bool holds_paused() const { return holds_paused_; }
  void forget_pause();

  std::string stop_run(const RunId& run, bool cancel);
  std::string resume(const RunId& run, const NewCaps& caps);
  std::string steer(const Steer& advice);
  Heeded intervene(const Intervene& request);

  // Pauses the local runs that were resumed from the page, as they end with this process.
  void pause_children();

 private:
  // Throws HttpError if a standing orchestrator is down.
  [[nodiscard]] RunStatus status_on(Line& line, const RunId& run) const;
  template <class Expected>
  Expected change(const RunId& run, const Request& request);
  [[nodiscard]] Invocation verb(const std::string& name, const RunId& run) const;
  void resume_in_child(Line& line, const RunId& run, const NewCaps& caps);

  fs::path program_;  // Where afresh lay when this process started.
  std::string state_;
  Orchestrators& orchestrators_;
  std::stop_token stop_;
  RunId followed_;
  bool hosts_ = false;
  std::atomic<bool> holds_paused_;
  std::mutex mutex_;
  std::optional<Descriptor> waiting_;
  std::map<RunId, std::shared_future<Finished>> children_;
};

// The process that holds this local run only waits for it to be resumed, and will then go on.
bool waits_for_resume(const fs::path& run_folder);

}  // namespace afresh::web
