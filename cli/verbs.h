#pragma once
// One function, and one file in verbs/, for each verb. Each returns the exit status or throws.

#include "cli/flags.h"

namespace afresh::verbs {

int run(const PlaceFlags& place, const RunFlags& flags, const SettingsFlags& settings);
int resume(const PlaceFlags& place, const SettingsFlags& settings);
int status(const PlaceFlags& place);
int log(const PlaceFlags& place, const LogFlags& flags);
int cancel(const PlaceFlags& place);
int attach(const PlaceFlags& place);
int fetch(const PlaceFlags& place);

int serve(const PlaceFlags& place, const ServeFlags& flags);
int worker(const PlaceFlags& place, const WorkerFlags& flags);
int invite(const PlaceFlags& place, const InviteFlags& flags);
int workers(const PlaceFlags& place);
int backup(const PlaceFlags& place, const std::string& folder);
int gc(const PlaceFlags& place, const GcFlags& flags);

}  // namespace afresh::verbs
