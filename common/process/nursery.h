// A copy of afresh, made while that is still small, that forks every keeper. A fork of afresh
// itself would copy the page tables of all its agents, and hold on to their memory as it was, so
// the cost of all keepers would grow with the square of their number. Any thread may call.
#pragma once

#include <sys/types.h>

#include "common/files.h"

namespace afresh {

struct Confinement;

namespace nursery {

// The first keeper does this if nothing has. Keepers get the folder and limits that afresh has now.
void open();

// Returns a child of afresh's own, and sets `line` to afresh's end of its line. Throws
// std::system_error.
pid_t fork_keeper(Descriptor& line, const Confinement* inside);

}  // namespace nursery
}  // namespace afresh
