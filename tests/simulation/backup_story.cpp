#include <algorithm>

#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class BackupStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const Work back_up = backing_up();
    const Work prune = pruning({.last = 1});
    make_data(world_.near);
    run_well(back_up);
    const Contents first = contents_of(world_.near, "/data");
    change_data(world_.near);
    const Contents everything = live_and_lost(first);

    const Contents plain_before = contents_of(world_.far, "/backup");
    at_every_step(back_up, [&](const Status& /*status*/, Fault fault) {
      check_names_are_kept(plain_before);
      require(restored({.at = backup::SnapshotNumber{1}}) == first,
              "an earlier snapshot stays whole");
      run_well(back_up);
      require(is_restored(everything, restored({}), first, fault),
              "a purge never reaches the backup");
    });
    at_every_step(prune, [&](const Status& /*status*/, Fault /*fault*/) {
      require(restored({}) == everything, "a prune keeps the last version of every file");
      run_well(prune);
    });
    require(restored({.all = true}).at("old/model") == first.at("old/model"),
            "what is retired stays too");
    at_every_step(restoring({}), [&](const Status& /*status*/, Fault /*fault*/) {
      for (const auto& [name, content] : contents_of(world_.near, "/back"))
        require(name.ends_with(".tmp") || content == everything.at(name),
                "no fragment has a final name, but " + name + " is one");
      require(restored({}) == everything, "a rerun of a restore finishes it");
    });
    rotate_checkpoints();
    return told_;
  }

private:
  void rotate_checkpoints() {
    const auto name = [](int epoch) { return "epoch_" + std::to_string(epoch) + ".pt"; };
    for (int epoch = 1; epoch <= 3; ++epoch) {
      World::let_time_pass();
      world_.near.erase("/data/" + name(epoch - 1));
      write(world_.near, "/data/" + name(epoch), noise(20));
      run_well(backing_up());
    }
    Contents kept = restored({.all = true});
    kept.erase(name(1));
    const Work thin = backing_up({.rotated = 1});
    at_every_step(thin, [&](const Status& /*status*/, Fault /*fault*/) {
      run_well(thin);
      require(restored({.all = true}) == kept, "only the older rotated checkpoints go");
    });
    require_sound();
  }

  /// A name is free only between two renames, when its next content is already there.
  void check_names_are_kept(const Contents& plain_before) {
    const Contents now = contents_of(world_.far, "/backup");
    for (const auto& [name, content] : contents_of(world_.near, "/data")) {
      if (!plain_before.contains(name) || now.contains(name) || was_named(name)) continue;
      const auto is_successor = [&next = content](const auto& file) { return file.second == next; };
      require(std::ranges::any_of(now, is_successor),
              "a file keeps its name until its successor has landed, but " + name + " does not");
    }
  }
};

}  // namespace

Told simulate_backup(std::uint64_t seed) { return BackupStory(seed).tell(); }

}  // namespace stage::simulation
