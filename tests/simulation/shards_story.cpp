#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class ShardsStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const Work pack = copying(near_, "/data", far_, "/shards",
                              {.rules = {.delete_known = true}, .pack = true, .shard_size = 4000});
    make_data(world_.near);
    run_well(pack);
    run_well(unpacking("/earlier", {}));
    for (const auto& [name, content] : theirs_) write(world_.near, "/theirs/" + name, content);
    run_well(
        copying(near_, "/theirs", far_, "/shards", {.rules = {.overwrite = true}, .pack = true}));
    const Contents before = unpacked();
    change_data(world_.near);

    at_every_step(pack, [&](const Status& /*status*/, Fault fault) {
      check_what_is_left(before, fault);
      if (world_.order_of(moment_) % 2 == 0) write(world_.near, "/data/edited", "edited once more");
      run_well(pack, {"contested"});
      require(unpacked() == wanted() && problems_.empty(),
              "after a rerun it is all there, and no more");
    });
    lose_each_file(pack);
    return told_;
  }

private:
  Work unpacking(const std::string& to, Rules rules) {
    return copying(far_, "/shards", near_, to,
                   {.rules = std::move(rules), .force = true, .unpack = true});
  }

  Contents unpacked() {
    require(static_cast<bool>(run(unpacking("/back", {}))), "shards can always be unpacked");
    Contents contents = contents_of(world_.near, "/back");
    remove_tree(world_.near, "/back");
    return contents;
  }

  [[nodiscard]] Contents wanted() const {
    Contents contents = theirs_;
    contents.merge(contents_of(world_.near, "/data"));
    return contents;
  }

  void check_what_is_left(const Contents& before, Fault fault) {
    Contents after = wanted();
    Contents found = unpacked();
    for (const auto& [name, content] : before) {
      require(!after.contains(name) || found[name] == content || found[name] == after[name],
              "nothing is destroyed on a guess, but " + name + " is");
    }
    require(
        !problems_.empty() || found == before || found == after || fault == Fault::name_left_out,
        "unfinished shards say so");
  }

  void lose_each_file(const Work& pack) {
    const World::Saved whole = world_.save();
    const Contents earlier = contents_of(world_.near, "/earlier");
    for (const auto& [name, bytes] : contents_of(world_.far, "/shards")) {
      moment_ = "the loss of " + name;
      world_.go_back_to(whole);
      world_.far.erase("/shards/" + name);
      if (name.ends_with(".index.zst")) {
        require(unpacked() == wanted() && problems_.empty(), "a lost index is rebuilt");
        run_well(pack, {"contested"});
        require(world_.far.contains("/shards/" + name), "a lost index is rebuilt");
        continue;
      }
      (void)run(unpacking("/earlier", {.delete_known = true}));
      require(!problems_.empty(), "a lost shard is noticed");
      for (const auto& [path, content] : earlier)
        require(world_.near.contains("/earlier/" + path), "a lost shard deletes nothing");
    }
  }

  const Contents theirs_{
      {"contested", "their edit"}, {"abandoned", "their edit, too"}, {"sub/theirs", "new"}};
};

}  // namespace

Told simulate_shards(std::uint64_t seed) { return ShardsStory(seed).tell(); }

}  // namespace stage::simulation
