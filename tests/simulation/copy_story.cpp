#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

class CopyStory : public Story {
public:
  using Story::Story;

  Told tell() {
    near_.gathers = far_.gathers = true;
    const Work copy = copying(pushes_ ? near_ : far_, "/data", pushes_ ? far_ : near_, "/copy",
                              {.rules = {.delete_known = true}});
    make_data(source_);
    run_well(copy);
    for (const auto& [name, content] : theirs_) write(destination_, "/copy/" + name, content);
    change_data(source_);
    const Contents before = contents_of(destination_, "/copy");
    at_every_step(copy, [&](const Status& status, Fault fault) {
      check_what_is_left(before, status && fault != Fault::name_left_out);
      if (world_.order_of(moment_) % 2 == 0) write(source_, "/data/edited", "edited once more");
      run_well(copy, {"contested"});
      Contents wanted = theirs_;
      wanted.merge(contents_of(source_, "/data"));
      require(contents_of(destination_, "/copy") == wanted,
              "after a rerun it is all there, and no more");
    });
    return told_;
  }

private:
  void check_what_is_left(Contents before, bool finished) {
    Contents wanted = contents_of(source_, "/data");
    Contents found = contents_of(destination_, "/copy");
    for (const auto& [name, content] : found) {
      require(name.ends_with(".tmp") || (before.contains(name) && content == before[name]) ||
                  (wanted.contains(name) && content == wanted[name]),
              "no fragment has a final name, but " + name + " is one");
    }
    for (const auto& [name, content] : before) {
      require(theirs_.contains(name) ? found[name] == content
                                     : found.contains(name) || !wanted.contains(name),
              "nothing is destroyed on a guess, but " + name + " is");
    }
    for (const auto& [name, content] : wanted) {
      require(!finished || was_named(name) || found[name] == content,
              "what is not copied is named, but " + name + " is not");
    }
  }

  const bool pushes_ = world_.seed % 2 == 0;
  Disk& source_ = pushes_ ? world_.near : world_.far;
  Disk& destination_ = pushes_ ? world_.far : world_.near;
  const Contents theirs_{
      {"contested", "their edit"}, {"abandoned", "their edit, too"}, {"sub/theirs", "new"}};
};

}  // namespace

Told simulate_copy(std::uint64_t seed) { return CopyStory(seed).tell(); }

}  // namespace stage::simulation
