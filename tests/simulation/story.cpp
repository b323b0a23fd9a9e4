#include "tests/simulation/story.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/backup.hpp"
#include "sync/copy/copier.hpp"
#include "sync/upkeep/check.hpp"
#include "tests/simulation/sealed_lock.hpp"

namespace stage::simulation {
namespace {

bool is_worth_trying(Fault fault, const std::string& step) {
  switch (fault) {
    case Fault::name_left_out: return contains(step, "list /data");
    case Fault::disk_full_from: return contains(step, " begin ") || contains(step, " mkdir ");
    case Fault::home_full_from: return step == kStart || contains(step, " publish ");
    case Fault::suspended_before: return step.starts_with("far ");
    default: return step != kStart;
  }
}

}  // namespace

Contents contents_of(const Disk& disk, const std::string& root) {
  Contents contents;
  for (const auto& [path, file] : disk) {
    if (file.kind != Kind::folder && is_within(path, root))
      contents[path.substr(root.size() + 1)] = *file.content;
  }
  return contents;
}

void remove_tree(Disk& disk, const std::string& root) {
  std::erase_if(disk, [&root](const auto& file) { return is_within(file.first, root); });
}

Resolved at(FakePlace& place, const std::string& path) {
  return *(*place.resolve({path}, Cancel()))[0];
}

void Story::on_problem(const Problem& problem) {
  const std::lock_guard lock(mutex_);
  problems_.insert(problem.path);
}

void Story::write(Disk& disk, const std::string& path, std::string content) {
  for (std::string_view above = parent_of(path); above != "/"; above = parent_of(above))
    disk.try_emplace(std::string(above),
                     File{.kind = Kind::folder, .mode = 0755, .mtime = World::true_time()});
  disk[path] = {Kind::file, std::make_shared<std::string>(std::move(content)), 0644,
                World::true_time(), ++world_.inodes};
}

std::string Story::noise(std::size_t size) {
  std::string bytes = std::to_string(dice_());
  while (bytes.size() < size) bytes += bytes + std::to_string(dice_());
  return bytes.substr(0, size);
}

void Story::make_data(Disk& disk) {
  for (const char* name : {"kept", "edited", "same_size", "removed", "contested", "abandoned",
                           "old/a", "old/b", "sub/kept"})
    write(disk, join_path("/data", name), noise(8 + dice_() % 20));
  write(disk, "/data/log", "first line\n");
  write(disk, "/data/old/model", noise(kWorthCopying + dice_() % 100));
  write(disk, "/data/sub/model", noise(kWorthCopying + 200));
  if (world_.seed % 8 == 0) write(disk, "/data/large", noise(kResumableSize + 5));
}

void Story::change_data(Disk& disk) {
  World::let_time_pass();
  for (const char* name : {"edited", "contested", "sub/new"})
    write(disk, join_path("/data", name), noise(30 + dice_() % 20));
  write(disk, "/data/log", "first line\nsecond line\n");
  write(disk, "/data/same_size", noise(disk["/data/same_size"].content->size()));
  write(disk, "/data/best", *disk["/data/sub/model"].content);
  if (dice_() % 2 == 0) write(disk, "/data/sub/model", noise(kWorthCopying + 200));
  if (disk.contains("/data/large"))
    write(disk, "/data/large", *disk["/data/large"].content + noise(kBlockSize));
  for (const std::string name : {"", "/a", "/b", "/model"})
    disk["/data/moved" + name] = disk.extract("/data/old" + name).mapped();
  for (const char* name : {"/data/removed", "/data/abandoned"}) disk.erase(name);
}

Work Story::copying(FakePlace& source, const std::string& from, FakePlace& destination,
                    const std::string& to, SyncOptions options) {
  return [=, this, &source, &destination, options = std::move(options)](const Cancel& cancel) {
    return synchronize(
        {source, destination, {{at(source, from), at(destination, to)}}, options, state_}, *this,
        cancel);
  };
}

backup::BackupFolder Story::backup_at(FakePlace& place, With key, const std::string& path) const {
  const auto keyring = std::make_shared<backup::Keyring>(world_.state_folder);
  if (key == With::backup_key && encrypts()) keyring->give({"key", {backup_key()}});
  return {place, at(place, path), "backup", keyring};
}

Work Story::backing_up(backup::Retention retention) {
  const bool packs = world_.seed % 2 == 0 || encrypts();
  const backup::BackupOptions usual{
      .packing = packs ? backup::Packing::always : backup::Packing::never,
      .retention = std::move(retention)};
  return [this, usual](const Cancel& cancel) {
    backup::BackupOptions options = usual;
    options.encrypt = encrypts() && !world_.far.contains(join_path("/backup", backup::kRecipe)) &&
                      !world_.far.contains(join_path("/backup", backup::kSecondLabel));
    const auto to = backup_at(far_, options.encrypt ? With::backup_key : With::job_key);
    backup::BackupResult result;
    return backup::back_up(
        {near_, at(near_, "/data"), host_name() + ":/data", to.place, to.root, options, state_},
        result, *this, cancel);
  };
}

Work Story::pruning(backup::Retention retention) {
  return [this, retention = std::move(retention)](const Cancel& cancel) {
    backup::PruneResult result;
    const With key =
        retention.forget.empty() && world_.seed % 2 == 1 ? With::job_key : With::backup_key;
    return backup::prune(
        {.backup = backup_at(far_, key), .retention = retention, .compresses_versions = true},
        result, *this, cancel);
  };
}

Work Story::restoring(const backup::Choice& choice, const std::string& from) {
  return [=, this](const Cancel& cancel) {
    backup::RestoreResult result;
    return backup::restore(
        {backup_at(far_, With::backup_key, from), near_, at(near_, "/back"), choice, {}, state_},
        result, *this, cancel);
  };
}

Contents Story::restored(const backup::Choice& choice, const std::string& from) {
  const Status status = run(restoring(choice, from));
  require(status && problems_.empty(),
          fmt::format("a restore succeeds, but: {} {}", status ? "" : status.error().message,
                      fmt::join(problems_, " ")));
  Contents contents = contents_of(world_.near, "/back");
  remove_tree(world_.near, "/back");
  return contents;
}

Contents Story::live_and_lost(const Contents& first) const {
  Contents contents = contents_of(world_.near, "/data");
  for (const char* name : {"removed", "abandoned"}) contents[name] = first.at(name);
  return contents;
}

bool Story::is_restored(const Contents& wanted, Contents found, const Contents& first,
                        Fault fault) {
  std::erase_if(found, [&](const auto& file) {
    return (fault == Fault::error || fault == Fault::name_left_out) &&
           !wanted.contains(file.first) && first.contains(file.first) &&
           first.at(file.first) == file.second;
  });
  return found == wanted;
}

void Story::require_sound(const std::string& path) {
  const Status status = run([&](const Cancel& cancel) {
    backup::CheckResult result;
    return backup::check(
        {backup_at(far_, world_.seed % 2 == 0 ? With::job_key : With::backup_key, path), true, 0,
         world_.state_folder},
        result, *this, cancel);
  });
  require(status && problems_.empty(),
          fmt::format("a backup passes its check, but: {} {}", status ? "" : status.error().message,
                      fmt::join(problems_, " ")));
}

void Story::require(bool holds, const std::string& promise) const {
  if (!holds) throw Broken{fmt::format("{} (seed {}, {})", promise, world_.seed, moment_)};
}

Status Story::run(const Work& work, const std::string& step, Fault fault) {
  problems_.clear();
  ++told_.runs;
  return world_.run(work, step, fault);
}

void Story::run_well(const Work& work, const std::set<std::string>& expected) {
  const Status status = run(work);
  for (const std::string& path : expected)
    require(!status || problems_.contains(path), "what must stay is left alone, but not " + path);
  require(status && problems_ == expected,
          fmt::format("a rerun finishes the job, but: {} {}", status ? "" : status.error().message,
                      fmt::join(problems_, " ")));
  for (const Disk* disk : {&world_.near, &world_.far}) {
    for (const auto& [path, file] : *disk)
      require(!path.ends_with(".tmp"), "a rerun leaves no litter, but there is " + path);
  }
}

void Story::at_every_step(const Work& work,
                          const std::function<void(const Status&, Fault)>& check) {
  const World::Saved before = world_.save();
  (void)run(work);
  const World::Saved after = world_.save();
  for (const std::string& step : std::set(world_.steps())) {
    for (const auto& [fault, name] : {std::pair{Fault::crash_before, "crash before"},
                                      {Fault::crash_after, "crash after"},
                                      {Fault::error, "error at"},
                                      {Fault::link_lost_after, "link lost after"},
                                      {Fault::name_left_out, "name left out of"},
                                      {Fault::disk_full_from, "disks full from"},
                                      {Fault::home_full_from, "home full from"},
                                      {Fault::suspended_before, "suspended before"}}) {
      // A story with a second writer leaves the other faults to the rest.
      if (!is_worth_trying(fault, step) ||
          (fault == Fault::suspended_before) != static_cast<bool>(world_.meanwhile))
        continue;
      moment_ = fmt::format("{} {}", name, step);
      world_.go_back_to(before);
      const Status status = run(work, step, fault);
      told_.trace =
          Digest::of(fmt::format("{} {} {}", told_.trace, moment_, static_cast<bool>(status)))
              .hex();
      check(status, fault);
    }
  }
  world_.go_back_to(after);
}

bool Story::was_named(std::string_view path) const {
  return problems_.contains(std::string(path)) ||
         problems_.contains(std::string(parent_of(path))) || problems_.contains(".");
}

}  // namespace stage::simulation
