// usage: stage_simulation STORY FIRST_SEED LAST_SEED [twice]
#include <fmt/format.h>

#include "tests/simulation/story.hpp"

int main(int argc, char** argv) {
  using namespace stage::simulation;
  const std::map<std::string, Told (*)(std::uint64_t)> stories{
      {"copy", simulate_copy},       {"shards", simulate_shards},
      {"move", simulate_move},       {"removal", simulate_removal},
      {"backup", simulate_backup},   {"writers", simulate_writers},
      {"clocks", simulate_clocks},   {"second_copy", simulate_second_copy},
      {"restore", simulate_restore}, {"job", simulate_job}};
  if (argc < 4 || !stories.contains(argv[1])) return 2;
  const auto tell = stories.at(argv[1]);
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
