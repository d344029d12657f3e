#include "orchestrator/server/requests.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/limits.h"
#include "common/log_text.h"
#include "common/text/text.h"
#include "orchestrator/core/mistake.h"
#include "orchestrator/core/overview.h"
#include "orchestrator/core/views.h"
#include "orchestrator/server/admission.h"
#include "orchestrator/server/diffs.h"
#include "orchestrator/server/upkeep.h"

namespace afresh {
namespace {

using Lane = Driver::Lane;

// Shorter than a Link waits before it repeats a request.
constexpr auto longest_log_wait = std::chrono::seconds(1);

Driver::Conclusion just(Reply reply) {
  return [reply = std::move(reply)] { return reply; };
}

Reply invalid(std::string message) {
  return Refusal{RefusalCause::invalid, std::move(message)};
}

CommitId commit_in(const Result& result) {
  if (const auto* iteration = std::get_if<Iteration>(&result)) return iteration->commit;
  const auto* listed = std::get_if<Listed>(&result);
  return listed ? listed->parcel : CommitId{};
}

Reply unknown(const RunId& run) {
  return invalid(
      fmt::format("there is no run named {}. Leave out --run for the latest.", run.text));
}

}  // namespace

Requests::Requests(fs::path state, const Core& core, Store& store, const Vault& vault,
                   const PackDesk& packs, Driver& driver)
    : state_(std::move(state)),
      core_(core),
      store_(store),
      vault_(vault),
      packs_(packs),
      driver_(driver) {}

void Requests::serve(Incoming incoming) {
  peer_ = std::move(incoming.peer);
  asker_ = {std::move(incoming.route), incoming.id};
  if (driver_.is_working_on(asker_)) return;
  auto answer = std::visit([this](auto& request) { return on(request); }, incoming.request);
  if (answer) driver_.reply(asker_, std::move(*answer));
}

void Requests::serve_readers(Listener& listener) {
  std::erase_if(readers_, [&](Reader& reader) {
    const auto* run = core_.find(reader.request.run);
    if (!run) return true;
    auto page = store_.read_log(reader.request);
    reader.request.from = page.next;
    page.state = run->record.state;
    page.begun = run->record.begun;
    page.head = run->record.head;
    const bool nothing_yet = page.entries.empty() && !page.more && page.state == RunState::running;
    if (nothing_yet && reader.request.wait && Driver::now() < reader.deadline) return false;
    listener.send(reader.asker.route, reader.asker.id, std::move(page));
    return true;
  });
}

Requests::Answer Requests::on(const Heartbeat& heartbeat) {
  const auto worker = worker_named(heartbeat.worker);
  if (!worker.valid()) return invalid("the heartbeat names no worker");
  driver_.note_route(worker, asker_.route);
  return driver_.handle(WorkerHeard{worker, heartbeat});
}

Requests::Answer Requests::on(const Report& report) {
  const WorkerReported event{worker_named(report.worker), report};
  const auto* lease = core_.lease(report.lease);
  const auto commit = commit_in(report.result);
  if (lease == nullptr || lease->worker != event.worker || !commit.valid())
    return driver_.handle(event);
  // Git first: no record may name a commit that is not durable.
  return later(Lane::refs, [this, event, commit, run = lease->run,
                            repository = core_.find(lease->run)->spec().repository](auto&) {
    const auto refs = vault_.refs(repository, run);
    refs.pin({commit});
    if (const auto* iteration = std::get_if<Iteration>(&event.report.result)) {
      refs.pin_patch(iteration->patch);
    }
    return [this, event] { return driver_.handle(event); };
  });
}

Requests::Answer Requests::on(const Progress& progress) {
  const auto* lease = core_.lease(progress.lease);
  if (lease == nullptr || lease->lost || lease->worker != worker_named(progress.worker)) return {};
  const auto& tasks = core_.find(lease->run)->tasks;
  // Events and marks are the core's word, and no worker's.
  driver_.add_log(lease->run,
                  {.kind = std::clamp(progress.kind, LogKind::warning, LogKind::detail),
                   .task = lease->kind == LeaseKind::task ? tasks[lease->task].id : TaskId{},
                   .text = log_text(progress.kind, progress.text)});
  return {};
}

Requests::Answer Requests::on(const ListTips& list) {
  return later(Lane::refs, [this, list](auto&) { return just(vault_.tips(list)); });
}

Requests::Answer Requests::on(PutPack& chunk) {
  return later(Lane::transfers, [this, chunk = std::move(chunk)](auto& stop) {
    return just(packs_.put(vault_.repository(chunk.repository), chunk, stop));
  });
}

Requests::Answer Requests::on(const GetPack& chunk) {
  return later(Lane::transfers, [this, chunk](auto& stop) {
    return just(packs_.get(vault_.repository(chunk.repository), chunk, stop));
  });
}

Requests::Answer Requests::on(const StartRun& start) {
  for (const auto& [id, run] : core_.runs()) {
    if (run->origin().token == start.token) return RunName{id};
  }
  if (!start.spec.base.valid()) return invalid("the run names no base commit");
  if (auto objection = objection_to(start.spec)) return invalid(std::move(*objection));
  const auto name = free_name(core_, reserved_names_, start);
  if (name.empty()) {
    return invalid(
        fmt::format("there is a run named {} already. Choose another --name, or go on with "
                    "`afresh resume --run {}`.",
                    start.name.text, start.name.text));
  }
  reserved_names_.insert(name);
  return later(Lane::refs, [this, name, start](auto&) {
    std::optional<Refusal> refusal;
    try {
      const auto refs = vault_.refs(start.spec.repository, name);
      refs.reset(start.spec.base, start.spec.base);
      refs.pin_parcels(start.spec.parcels);
    } catch (const std::exception& error) {
      refusal = {RefusalCause::fault, error.what()};
    }
    return [this, name, start, refusal] {
      reserved_names_.erase(name);
      return refusal ? Reply{*refusal} : driver_.handle(RunStarted{name, start.token, start.spec});
    };
  });
}

Requests::Answer Requests::on(const FindRun& find) {
  const Run* latest = nullptr;
  for (const auto& [id, run] : core_.runs()) {
    if (run->spec().repository != find.repository) continue;
    if (!latest || run->origin().started > latest->origin().started) latest = run.get();
  }
  if (!latest) return invalid("this repository has no run here. Start one with `afresh run`.");
  return RunName{latest->id()};
}

Requests::Answer Requests::on(const StopRun& stop) {
  return core_.find(stop.run) ? driver_.handle(stop) : unknown(stop.run);
}

Requests::Answer Requests::on(const ResumeRun& resume) {
  const auto* run = core_.find(resume.run);
  if (!run) return unknown(resume.run);
  auto spec = run->spec();
  spec.settings = resume.settings;
  if (const auto& retry = resume.retry) {
    if (!retry->prompt.empty()) spec.prompt = retry->prompt;
    if (!retry->exec.empty() && spec.kind == RunKind::each) spec.exec = retry->exec;
    if (!retry->task_check.empty()) spec.task_check = retry->task_check;
  }
  if (auto objection = objection_to(spec)) return invalid(std::move(*objection));
  return driver_.handle(resume);
}

Requests::Answer Requests::on(const UpdateRun& update) {
  const auto* run = core_.find(update.run);
  if (!run) return unknown(update.run);
  if (!update.commit.valid()) return invalid("the update names no commit");
  auto spec = run->spec();
  spec.settings = update.settings;
  if (auto objection = objection_to(spec)) return invalid(std::move(*objection));
  return later(Lane::refs, [this, update, spec](auto&) -> Driver::Conclusion {
    const auto refs = vault_.refs(spec.repository, update.run);
    refs.pin({update.commit});
    refs.pin_submodules_of(update.commit);
    if (refs.repository().try_git({{"merge-base", spec.base.text, update.commit.text}}).exit_code !=
        0) {
      return just(invalid(fmt::format(
          "{} shares no history with the run's base. Name the branch that the run started from.",
          headline(update.name, limits::title_bytes))));
    }
    return [this, update] {
      return core_.find(update.run) ? driver_.handle(update) : unknown(update.run);
    };
  });
}

Requests::Answer Requests::on(const SetPrompt& set) {
  const auto* run = core_.find(set.run);
  if (!run) return unknown(set.run);
  if (run->spec().kind != RunKind::loop)
    return invalid("only a loop's prompt can be changed. Use `afresh retry --prompt`.");
  auto spec = run->spec();
  spec.prompt = set.prompt;
  if (auto objection = objection_to(spec)) return invalid(std::move(*objection));
  return driver_.handle(set);
}

Requests::Answer Requests::on(const Steer& steer) {
  return core_.find(steer.run) ? driver_.handle(steer) : unknown(steer.run);
}

Requests::Answer Requests::on(const Intervene& intervene) {
  return core_.find(intervene.run) ? driver_.handle(intervene) : unknown(intervene.run);
}

Requests::Answer Requests::on(const ListRuns& list) {
  return runs_of(core_, list);
}

Requests::Answer Requests::on(const GetDiff& get) {
  const auto* run = core_.find(get.run);
  if (!run) return unknown(get.run);
  try {
    return later(Lane::transfers,
                 [this, get, ends = ends_of(*run, get), id = run->spec().repository](auto& stop) {
                   return just(diff_between(vault_.repository(id), ends, get, stop));
                 });
  } catch (const Mistake& mistake) {
    return invalid(mistake.what());
  }
}

Requests::Answer Requests::on(const GetStatus& get) {
  const auto* run = core_.find(get.run);
  return run ? status_of(*run, get, Driver::now()) : unknown(get.run);
}

Requests::Answer Requests::on(const ReadLog& read) {
  if (!core_.find(read.run)) return unknown(read.run);
  readers_.push_back({asker_, read, Driver::now() + longest_log_wait});
  return {};
}

Requests::Answer Requests::on(const ListWorkers& /*list*/) {
  return workers_of(core_, Driver::now());
}

Requests::Answer Requests::on(const Backup& backup) {
  store_.commit();
  try {
    if (fs::exists(backup.folder)) {
      return invalid(fmt::format("{} exists already. Name a new folder.", backup.folder));
    }
    const auto begun = std::make_shared<BackupUnderWay>(core_, store_, backup.folder);
    return later(Lane::upkeep, [this, begun](auto& stop) {
      begun->finish(state_, vault_, stop);
      return just(Done{});
    });
  } catch (const std::exception& error) {
    return invalid(
        fmt::format("the orchestrator cannot write {}: {}. Name a folder that its user can write.",
                    backup.folder, error.what()));
  }
}

Requests::Answer Requests::on(const Collect& collect) {
  const auto old = runs_at_rest_since(core_, Driver::now() - collect.older_than);
  Collected collected;
  for (const auto& run : old) collected.runs.push_back(run.id);
  if (collect.dry_run) return collected;
  for (const auto& run : collected.runs) {
    driver_.handle(ForgetRun{run});
    reserved_names_.insert(run);
  }
  // The reverse of the usual order: no record may outlive the commits that it names.
  store_.commit();
  return later(Lane::upkeep, [this, old, collected](auto& stop) {
    Reply reply = collected;
    try {
      erase_from_git(old, vault_, stop);
    } catch (const std::exception& error) {
      reply = Refusal{RefusalCause::fault, fmt::format("on the orchestrator: {}", error.what())};
    }
    return [this, collected, reply] {
      for (const auto& run : collected.runs) reserved_names_.erase(run);
      return reply;
    };
  });
}

WorkerId Requests::worker_named(const WorkerName& name) const {
  return {peer_.name + "/" + name.text};
}

Requests::Answer Requests::later(Lane lane, Driver::SlowWork work) {
  driver_.reply_later(asker_, lane, std::move(work));
  return std::nullopt;
}

}  // namespace afresh
