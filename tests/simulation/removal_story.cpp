#include "sync/removal/remove_saved.hpp"
#include "sync/store/locate.hpp"
#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class RemovalStory : public Story {
public:
  using Story::Story;

  Told tell() {
    make_data(world_.near);
    run_well(backing_up());
    change_data(world_.near);
    // So that it does not share a pack with the files that are to go.
    write(world_.near, "/data/sub/model", noise(kWorthCopying + 200));
    run_well(backing_up());
    World::let_time_pass();
    write(world_.near, "/data/sub/unsaved", noise(10));
    write(world_.near, "/data/edited", noise(60));
    // None of these shows in a size or a time.
    rot(world_.near, "/data/same_size");
    rot_in_the_backup("sub/model");
    const Contents before = contents_of(world_.near, "/data");

    const Work remove = removing();
    at_every_step(remove, [&](const Status& /*status*/, Fault /*fault*/) {
      require_restorable(before);
      (void)run(remove);
      require_restorable(before);
      for (const auto& [name, content] : contents_of(world_.near, "/data"))
        require(problems_.contains(name), "what stays is named, but not " + name);
      require(!world_.near.contains("/data/kept"), "a rerun removes the rest");
    });
    require(!world_.near.contains("/data/moved"), "an emptied folder goes");
    (void)run(restoring({}));
    require(!world_.near.contains("/back/kept"), "what was removed is retired");
    remove_tree(world_.near, "/back");
    move_into_shards();
    return told_;
  }

private:
  static void rot(Disk& disk, const std::string& path, std::size_t at = 0) {
    std::string content = *disk.at(path).content;
    content[at] ^= 1;
    disk[path].content = std::make_shared<std::string>(std::move(content));
  }

  void rot_in_the_backup(const std::string& name) {
    const backup::BackupFolder backup = backup_at(far_, With::job_key);
    backup::Store store{backup.place, backup.root};
    require(static_cast<bool>(store.load(backup::Depth::all_snapshots, Cancel())), "it loads");
    Cursor<backup::History> histories = store.catalog.histories();
    const backup::Version saved = take_history(histories, name).back();
    const auto [path, offset] = archived(store, saved, saved.digest).locations.at(0);
    const auto shape = store.place.shape_of(saved.stored.pack);
    // In a compressed pack, the frame that has its middle is lost.
    const std::uint64_t middle = offset + saved.stamp.size / 2;
    const backup::PackPart* part = shape ? shape->parts.data() : nullptr;
    rot(world_.far, path,
        shape ? part->start.size() + part->start_of_frame(middle / part->frame_size) : offset);
  }

  Work removing() {
    return [this](const Cancel& cancel) {
      SavedRemovalResult result;
      return remove_saved({near_,
                           {{"/data", "", *at(near_, "/data").entry}},
                           {Container::Form::backup, "/backup", "", "backup",
                            backup_at(far_, With::backup_key).vault}},
                          result, *this, cancel);
    };
  }

  void require_restorable(const Contents& before) {
    Contents here = contents_of(world_.near, "/data");
    const std::set<std::string> named = problems_;
    (void)run(restoring({.all = true}));
    Contents back = contents_of(world_.near, "/back");
    remove_tree(world_.near, "/back");
    problems_ = named;
    for (const auto& [name, content] : before)
      require(here[name] == content || back[name] == content,
              "rm takes only what can be restored, but not " + name);
  }

  void move_into_shards() {
    remove_tree(world_.near, "/data");
    for (const char* name : {"/data/a", "/data/sub/b", "/data/sub/c"})
      write(world_.near, name, noise(600));
    const Contents originals = contents_of(world_.near, "/data");
    const Work move =
        copying(near_, "/data", far_, "/shards", {.move = true, .pack = true, .shard_size = 2000});
    const auto require_all_somewhere = [&] {
      Contents here = contents_of(world_.near, "/data");
      if (world_.far.contains("/shards"))
        (void)run(copying(far_, "/shards", near_, "/back", {.unpack = true}));
      Contents back = contents_of(world_.near, "/back");
      remove_tree(world_.near, "/back");
      for (const auto& [name, content] : originals)
        require(here[name] == content || back[name] == content,
                "a move removes only what its shards give back, but not " + name);
    };
    at_every_step(move, [&](const Status& /*status*/, Fault /*fault*/) {
      require_all_somewhere();
      run_well(move);
      require(contents_of(world_.near, "/data").empty(), "a rerun moves the rest");
      require_all_somewhere();
    });
  }
};

}  // namespace

Told simulate_removal(std::uint64_t seed) { return RemovalStory(seed).tell(); }

}  // namespace stage::simulation
