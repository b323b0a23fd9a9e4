#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class SecondCopyStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const Work push =
        copying(far_, "/backup", far_, "/copy", {.rules = {.delete_known = world_.seed % 2 == 0}});
    for (const char* name : {"edited", "kept", "purged"})
      write(world_.near, std::string("/data/") + name, noise(20));
    run_well(backing_up());
    run_well(push);
    const Contents earlier = restored();
    write(world_.near, "/data/edited", noise(20));
    write(world_.near, "/data/new", noise(20));
    world_.near.erase("/data/purged");
    run_well(backing_up());
    // The original no longer has all that the copy's manifest needs.
    run_well(pruning({.last = 1, .forget = {"purged"}}));
    const Contents later = restored();

    at_every_step(push, [&](const Status& status, Fault /*fault*/) {
      const bool claims_success = status && problems_.empty();
      const Contents now = restored({}, "/copy");
      require(now == later || (now == earlier && !claims_success),
              "a second copy is the earlier backup or the later");
      require_sound("/copy");
      run_well(push);
      require(restored({}, "/copy") == later, "a rerun finishes a second copy");
    });
    return told_;
  }
};

}  // namespace

Told simulate_second_copy(std::uint64_t seed) { return SecondCopyStory(seed).tell(); }

}  // namespace stage::simulation
