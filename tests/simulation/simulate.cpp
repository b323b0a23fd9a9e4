// usage: stage_simulation copy|backup FIRST_SEED LAST_SEED [twice]
#include <fmt/format.h>

#include "tests/simulation/stories.hpp"

int main(int argc, char** argv) {
  using namespace stage::simulation;
  if (argc < 4) return 2;
  const auto tell = std::string(argv[1]) == "copy" ? simulate_copy : simulate_backup;
  try {
    for (std::uint64_t seed = std::stoull(argv[2]); seed <= std::stoull(argv[3]); ++seed) {
      const Told told = tell(seed);
      fmt::print("seed {}: {} runs, trace {}\n", seed, told.runs, told.trace);
      if (argc > 4 && tell(seed).trace != told.trace) throw Broken{"one seed gives one story"};
    }
  } catch (const Broken& broken) {
    fmt::print("broken: {}\n", broken.what);
    return 1;
  }
}
