#include "tests/simulation/world.hpp"

#include <fstream>

#include "base/files.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

constexpr std::int64_t kBeginning = 1'700'000'000;
std::atomic<std::int64_t> simulated_now = kBeginning;

}  // namespace

// In place of base/clock.cpp: time stands still during a run, and no wait takes any.
Time wall_clock() { return {simulated_now, 0}; }
bool Cancel::sleep_until(Steady::time_point /*deadline*/) const { return !requested(); }

namespace simulation {

World::World(std::uint64_t its_seed)
    : seed(its_seed),
      state_folder(
          std::filesystem::path(std::filesystem::exists("/dev/shm") ? "/dev/shm" : "/tmp") /
          ("stage-simulation-" + random_hex(12))) {
  simulated_now = kBeginning;
  write_state({});
}

World::~World() { std::filesystem::remove_all(state_folder); }

void World::let_time_pass() { simulated_now += kHour; }

std::uint64_t World::order_of(const std::string& name) const {
  return Digest::of(std::to_string(seed) + name).low;
}

Contents World::read_state() const {
  Contents files;
  for (const auto& file : std::filesystem::directory_iterator(state_folder)) {
    // A dead run's lock is taken over at once, but this process lives on.
    const auto content = read_file(file.path(), kGiB);
    if (content && file.path().extension() != ".lock") files[file.path()] = *content;
  }
  return files;
}

void World::write_state(const Contents& files) const {
  std::filesystem::remove_all(state_folder);
  std::filesystem::create_directory(state_folder);
  for (const auto& [path, content] : files) std::ofstream(path) << content;
}

World::Saved World::save() const { return {near, far, read_state(), simulated_now}; }

void World::go_back_to(const Saved& saved) {
  near = saved.near;
  far = saved.far;
  write_state(saved.state);
  simulated_now = saved.now;
}

Status World::run(const std::function<Status(const Cancel&)>& work, const std::string& step,
                  Fault fault) {
  let_time_pass();
  steps_.clear();
  faulty_step_ = step;
  fault_ = fault;
  Status status = work(cancel_.emplace());
  if (const auto state = std::exchange(state_at_crash_, std::nullopt)) {
    write_state(*state);
    status = cancelled_error();
  }
  if (fault != Fault::none)
    std::erase_if(far, [](const auto& file) { return file.first.ends_with("/.stage/lock"); });
  let_time_pass();
  return status;
}

Fault World::reach(const std::string& step) {
  std::string name = step;
  while (!steps_.insert(name).second) name += '\'';
  if (name != faulty_step_) return Fault::none;
  if (fault_ == Fault::crash_before) crash();
  return fault_;
}

Status World::after(Fault fault) {
  if (fault == Fault::crash_after) crash();
  if (has_crashed()) return cancelled_error();
  return fault == Fault::link_lost_after ? Error{ErrorKind::disconnected, "the link was cut"}
                                         : Status{};
}

void World::crash() {
  state_at_crash_ = read_state();
  cancel_->request();
}

}  // namespace simulation
}  // namespace stage
