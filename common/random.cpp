#include "common/random.h"

#include <cstdlib>

namespace afresh {

std::uint64_t random_id() {
  std::uint64_t id = 0;
  while (id == 0) ::arc4random_buf(&id, sizeof id);
  return id;
}

}  // namespace afresh
