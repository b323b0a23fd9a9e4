#include "tests/simulation/story.hpp"

namespace stage::simulation {
namespace {

constexpr std::int64_t kYear = 365 * kDay;
constexpr std::int64_t kLossesAreKept = 90 * kDay;

class ClocksStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const Work prune = pruning(
        {.daily = 3, .forget_gone_before = [](std::int64_t now) { return now - kLossesAreKept; }});
    for (int file = 0; file < kRounds; ++file)
      write(world_.near, "/data/" + std::to_string(file), noise(10));
    run_well(backing_up());
    for (int round = 0; round < kRounds; ++round) {
      moment_ = "round " + std::to_string(round);
      World::let_time_pass(static_cast<std::int64_t>(dice_() % 60) * kDay);
      purge(std::to_string(round));
      write(world_.near, "/data/log", noise(20));
      run_with_any_clock(backing_up(), /*may_be_ahead=*/true);
      require(restored({.at = wall_clock().seconds + kHour}) == contents_of(world_.near, "/data"),
              "a wrong clock hides no snapshot");
      // Drive shows no clock to hold a prune's own against.
      run_with_any_clock(prune, /*may_be_ahead=*/far_.capabilities().times_folders);
      const Contents kept = restored();
      for (const auto& [name, time] : lost_at_)
        require(kept.contains(name) || wall_clock().seconds - time >= kLossesAreKept,
                "a wrong clock ages no loss");
    }
    for (int year = 0; year < 2; ++year) {
      World::let_time_pass(kYear + kLossesAreKept);
      write(world_.near, "/data/log", noise(20));
      run_well(backing_up());
      run_well(prune);
    }
    require(restored() == contents_of(world_.near, "/data"), "an old loss is forgotten in the end");
    return told_;
  }

private:
  static constexpr int kRounds = 20;

  void purge(const std::string& name) {
    world_.near.erase("/data/" + name);
    world_.near["/data"].mtime = World::true_time();
    lost_at_[name] = World::true_time().seconds;
  }

  void run_with_any_clock(const Work& work, bool may_be_ahead) {
    const std::array<std::int64_t, 5> errors{0, 0, -kYear, -40 * kDay, may_be_ahead ? kYear : 0};
    World::set_clock_error(errors.at(dice_() % errors.size()));
    run_well(work);
    World::set_clock_error(0);
  }

  std::map<std::string, std::int64_t> lost_at_;
};

}  // namespace

Told simulate_clocks(std::uint64_t seed) { return ClocksStory(seed).tell(); }

}  // namespace stage::simulation
