#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class MoveStory : public Story {
public:
  using Story::Story;

  Told tell() {
    near_.gathers = far_.gathers = true;
    make_data(world_.near);
    // Both addresses come to know the files, and so would delete their copies.
    run_well(copying(near_, "/data", far_, "/copy", {}));
    run_well(copying(near_, "/data", other_address_, "/copy", {}));
    write(world_.far, "/copy/contested", "their edit");
    change_data(world_.near);
    const Contents originals = contents_of(world_.near, "/data");
    const Work move = copying(near_, "/data", far_, "/copy", {.move = true});

    at_every_step(move, [&](const Status& /*status*/, Fault /*fault*/) {
      require_all_somewhere(originals, "a move removes only what has an equal copy");
      const World::Saved moved = world_.save();
      for (FakePlace* address : {&far_, &other_address_}) {
        if (!world_.near.contains("/data/kept")) write(world_.near, "/data/kept", "the next job's");
        (void)run(copying(near_, "/data", *address, "/copy",
                          {.rules = {.delete_known = true}, .force = true}));
        require_all_somewhere(originals, "a moved file's only copy is kept");
        world_.go_back_to(moved);
      }
      run_well(move, {"contested"});
      require(contents_of(world_.near, "/data").size() == 1, "a rerun moves the rest");
      require_all_somewhere(originals, "a move removes only what has an equal copy");
    });
    return told_;
  }

private:
  void require_all_somewhere(const Contents& originals, const std::string& promise) {
    Contents here = contents_of(world_.near, "/data");
    Contents there = contents_of(world_.far, "/copy");
    for (const auto& [name, content] : originals)
      require(here[name] == content || there[name] == content, (promise + ", but not ") += name);
  }

  FakePlace other_address_{world_, "far by another address"};
};

}  // namespace

Told simulate_move(std::uint64_t seed) { return MoveStory(seed).tell(); }

}  // namespace stage::simulation
