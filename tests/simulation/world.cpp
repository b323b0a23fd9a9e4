#include "tests/simulation/world.hpp"

#include <unistd.h>

#include <fstream>

#include "base/files.hpp"
#include "base/random.hpp"
#include "base/spare_folder.hpp"
#include "base/text.hpp"
#include "tests/simulation/sealed_lock.hpp"

namespace stage {
namespace {

constexpr std::int64_t kBeginning = 1'700'000'000;
std::atomic<std::int64_t> simulated_now = kBeginning;
std::atomic<std::int64_t> clock_error = 0;
/// The folder in which writes fail, if any.
std::atomic<const std::string*> full_folder = nullptr;

/// A lock as it looks once its process has ended. This process lives on, so its birth is changed.
std::string of_an_ended_process(std::string content, bool on_another_machine = false) {
  const auto fields = split(content, '\t');
  if (fields.size() < 5 || fields[0] != "stage-lock") return content;
  const std::string_view field = fields[on_another_machine ? 2 : 4];
  return content.replace(field.data() - content.data(), field.size(), "ended");
}

}  // namespace

// The linker sends the engine's calls of write() here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
extern "C" ssize_t __real_write(int fd, const void* data, std::size_t size);
extern "C" ssize_t __wrap_write(int fd, const void* data, std::size_t size) {
  const std::string* folder = full_folder;
  std::error_code closed;
  if (folder == nullptr ||
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd), closed).parent_path() !=
          *folder)
    return __real_write(fd, data, size);
  errno = ENOSPC;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)

// In place of base/clock.cpp: time stands still during a run, and no wait takes any.
Time wall_clock() { return {simulated_now + clock_error, 0}; }
bool Cancel::sleep_until(Steady::time_point /*deadline*/) const { return !requested(); }

namespace simulation {

World::World(std::uint64_t its_seed)
    : seed(its_seed),
      state_folder(
          std::filesystem::canonical(std::filesystem::exists("/dev/shm") ? "/dev/shm" : "/tmp") /
          ("stage-simulation-" + random_hex(12))),
      spare_folder(spare_folder_for(state_folder)) {
  simulated_now = kBeginning;
  clock_error = 0;
  write_state({});
}

World::~World() {
  for (const std::string& folder : {state_folder, spare_folder})
    std::filesystem::remove_all(folder);
}

void World::let_time_pass(std::int64_t seconds) { simulated_now += seconds; }

Time World::true_time() { return {simulated_now, 0}; }

void World::set_clock_error(std::int64_t seconds) { clock_error = seconds; }

std::uint64_t World::order_of(const std::string& name) const {
  return Digest::of(std::to_string(seed) + name).low;
}

Contents World::read_state() const {
  Contents files;
  for (const std::string& folder : {state_folder, spare_folder}) {
    std::error_code absent;
    for (const auto& file : std::filesystem::directory_iterator(folder, absent)) {
      if (const auto content = read_file(file.path(), kGiB))
        files[file.path()] = of_an_ended_process(*content);
    }
  }
  return files;
}

void World::write_state(const Contents& files) const {
  for (const std::string& folder : {state_folder, spare_folder})
    std::filesystem::remove_all(folder);
  std::filesystem::create_directory(state_folder);
  for (const auto& [path, content] : files) {
    if (path.starts_with(spare_folder)) (void)make_spare_folder(spare_folder);
    std::ofstream(path) << content;
  }
}

void World::end_the_lock_holders(bool on_another_machine) {
  for (auto& [path, file] : far) {
    if (!path.ends_with("lock")) continue;
    file.content =
        std::make_shared<std::string>(with_lock_edited(far, *file.content, [&](std::string text) {
          return of_an_ended_process(std::move(text), on_another_machine);
        }));
  }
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
  repeats_.clear();
  faulty_step_ = step;
  fault_ = fault;
  cancel_.emplace();
  (void)reach(kStart);
  Status status = work(*cancel_);
  full_folder = nullptr;
  disks_are_full_ = false;
  if (const auto state = std::exchange(state_at_crash_, std::nullopt)) {
    write_state(*state);
    status = cancelled_error();
  }
  end_the_lock_holders(/*on_another_machine=*/seed % 4 == 1);
  let_time_pass();
  return status;
}

Fault World::reach(const std::string& step) {
  const std::string name = step + std::string(repeats_[step]++, '\'');
  steps_.insert(name);
  if (name != faulty_step_) return Fault::none;
  if (fault_ == Fault::crash_before) crash();
  if (fault_ == Fault::disk_full_from) disks_are_full_ = true;
  if (fault_ == Fault::home_full_from) full_folder = &state_folder;
  if (fault_ == Fault::suspended_before) {
    end_the_lock_holders(/*on_another_machine=*/true);
    let_time_pass();
    meanwhile();
  }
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
