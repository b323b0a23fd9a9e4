#include "sync/backup/backup.hpp"
#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class WritersStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const Work back_up = backing_up();
    make_data(world_.near);
    run_well(back_up);
    const Contents first = contents_of(world_.near, "/data");
    change_data(world_.near);
    Contents everything = live_and_lost(first);

    const World::Saved changed = world_.save();
    for (const Intruder intruder : {Intruder::only_locks, Intruder::prunes, Intruder::backs_up}) {
      world_.go_back_to(changed);
      bool lost_its_lock = false;
      world_.meanwhile = [&] {
        lost_its_lock = world_.far.contains("/backup/.stage/lock") &&
                        !world_.far.contains("/backup/" + backup::manifest_path(2) +
                                             (encrypts() ? ".age" : ""));
        if (intruder == Intruder::only_locks) world_.far.erase("/backup/.stage/lock");
        if (intruder == Intruder::prunes) prune_from_elsewhere();
        if (intruder == Intruder::backs_up) back_up_from_elsewhere();
      };
      at_every_step(back_up, [&](const Status& status, Fault /*fault*/) {
        // After the other backup it may find nothing left to do.
        require(!status || !lost_its_lock || intruder == Intruder::backs_up,
                "a run that has lost its lock does not commit");
        if (intruder != Intruder::only_locks) check(status, back_up, everything);
      });
    }
    const Work prune = pruning({.last = 1});
    world_.meanwhile = [this] { back_up_from_elsewhere(); };
    write(world_.near, "/data/later", everything["later"] = noise(20));
    at_every_step(prune,
                  [&](const Status& status, Fault /*fault*/) { check(status, prune, everything); });
    read_beside_a_writer(everything);
    return told_;
  }

private:
  enum class Intruder : std::uint8_t { only_locks, prunes, backs_up };

  /// The writer moves a file to versions, rewrites a pack, and replaces every manifest.
  void read_beside_a_writer(const Contents& earlier) {
    write(world_.near, "/data/edited", noise(40));
    world_.meanwhile = [this] {
      back_up_from_elsewhere();
      prune_from_elsewhere({"abandoned"});
    };
    at_every_step(restoring({}), [&](const Status& status, Fault /*fault*/) {
      Contents back = contents_of(world_.near, "/back");
      require(status && problems_.empty() && back.contains("edited") &&
                  back["kept"] == earlier.at("kept"),
              "a reader needs no lock");
    });
  }

  void check(const Status& status, const Work& work, const Contents& everything) {
    const bool claims_success = status && problems_.empty();
    require(static_cast<bool>(intruded_), "a lock that stands still is taken over, but: " +
                                              (intruded_ ? "" : intruded_.error().message));
    if (claims_success || has_saved_all_)
      require(restored() == everything, "a run that succeeds has saved it all");
    require_sound();
    run_well(work);
    require(restored() == everything, "a second writer costs nothing");
  }

  void prune_from_elsewhere(std::vector<std::string> forget = {}) {
    Observer silent;
    backup::PruneResult result;
    intruded_ = backup::prune(
        {backup_at(other_far_, With::backup_key), {.last = 1, .forget = std::move(forget)}}, result,
        silent, Cancel());
    has_saved_all_ = false;
  }

  void back_up_from_elsewhere() {
    Observer silent;
    const backup::BackupOptions options;
    backup::BackupResult result;
    const backup::BackupFolder to = backup_at(other_far_, With::job_key);
    intruded_ = backup::back_up({other_near_,
                                 at(other_near_, "/data"),
                                 "data",
                                 to.place,
                                 to.root,
                                 options,
                                 {local_, world_.state_folder + "/elsewhere"}},
                                result, silent, Cancel());
    has_saved_all_ = true;
  }

  FakePlace other_near_{world_, "near", true};
  FakePlace other_far_{world_, "far", true};
  Status intruded_;
  bool has_saved_all_ = false;
};

}  // namespace

Told simulate_writers(std::uint64_t seed) { return WritersStory(seed).tell(); }

}  // namespace stage::simulation
