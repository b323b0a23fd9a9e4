#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class RestoreStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const Work back_up = backing_up();
    for (const auto& [name, content] : saved_) write(world_.near, "/data/" + name, content);
    write(world_.near, "/data/.git/MERGE_HEAD", "of a merge that ended");
    run_well(back_up);
    world_.near.erase("/data/.git/MERGE_HEAD");
    run_well(back_up);
    const World::Saved backed_up = world_.save();
    restore_what_was_lost();
    world_.go_back_to(backed_up);
    restore_beside_the_living();
    return told_;
  }

private:
  [[nodiscard]] bool has(const std::string& name) const {
    return world_.near.contains("/data/" + name);
  }

  void restore_what_was_lost() {
    remove_tree(world_.near, "/data");
    at_every_step(restore_, [&](const Status& status, Fault /*fault*/) {
      require(!has(".git/MERGE_HEAD"), "a part is from its owner's moment");
      require(!has("db") || has("db-wal"), "a database never comes without its log");
      require(!status || has("db") || !has("db-wal"), "a log never stays without its database");
      run_well(restore_, {".git/MERGE_HEAD"});
      require(contents_of(world_.near, "/data") == saved_, "a rerun of a restore finishes it");
    });
  }

  void restore_beside_the_living() {
    // The database is closed, and the repository gets a commit and is packed.
    write(world_.near, "/data/db", "SQLite format 3, with all of its rows");
    write(world_.near, "/data/.git/packed-refs", "2222 refs/heads/main\n");
    for (const char* name : {"/data/db-wal", "/data/.git/refs/heads/main"}) world_.near.erase(name);
    const Contents healthy = contents_of(world_.near, "/data");
    world_.near.erase("/data/result");
    at_every_step(restore_, [&](const Status& /*status*/, Fault /*fault*/) {
      require(!has("db-wal"), "an old log stays away from a living database");
      require(!has(".git/refs/heads/main"), "an old ref moves no branch");
    });
    require(contents_of(world_.near, "/data") == healthy, "what was lost comes back");

    write(world_.near, "/data/db-wal", saved_.at("db-wal") + " and later frames");
    world_.near.erase("/data/db");
    at_every_step(restore_, [&](const Status& /*status*/, Fault /*fault*/) {
      require(!has("db"), "a database stays away from another moment's log");
    });
  }

  const Work restore_ = [this](const Cancel& cancel) {
    backup::RestoreResult result;
    return backup::restore(
        {backup_at(far_, With::backup_key), near_, at(near_, "/data"), {.all = true}, {}, state_},
        result, *this, cancel);
  };
  const Contents saved_{{"db", "SQLite format 3"},
                        {"db-wal", "\x37\x7f\x06\x82" + noise(20)},
                        {".git/HEAD", "ref: refs/heads/main\n"},
                        {".git/refs/heads/main", "1111\n"},
                        {"result", noise(20)}};
};

}  // namespace

Told simulate_restore(std::uint64_t seed) { return RestoreStory(seed).tell(); }

}  // namespace stage::simulation
