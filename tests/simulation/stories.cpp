#include "tests/simulation/stories.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/backup/backup.hpp"
#include "sync/backup/prune.hpp"
#include "sync/copy/copier.hpp"
#include "sync/restore/choose.hpp"
#include "sync/sync.hpp"
#include "tests/simulation/fake_place.hpp"
#include "transports/local/local_transport.hpp"

namespace stage::simulation {
namespace {

using Work = std::function<Status(const Cancel&)>;

Contents contents_of(const Disk& disk, const std::string& root) {
  Contents contents;
  for (const auto& [path, file] : disk) {
    if (file.kind != Kind::folder && is_within(path, root))
      contents[path.substr(root.size() + 1)] = *file.content;
  }
  return contents;
}

class Story : public Observer {
public:
  explicit Story(std::uint64_t seed) : world_(seed), dice_(seed) {}

  void on_problem(const Problem& problem) override {
    const std::lock_guard lock(mutex_);
    problems_.insert(problem.path);
  }

protected:
  void write(Disk& disk, const std::string& path, std::string content) {
    for (std::string_view above = parent_of(path); above != "/"; above = parent_of(above))
      disk.try_emplace(std::string(above),
                       File{.kind = Kind::folder, .mode = 0755, .mtime = wall_clock()});
    disk[path] = {Kind::file, std::make_shared<std::string>(std::move(content)), 0644, wall_clock(),
                  ++world_.inodes};
  }

  std::string noise(std::size_t size) {
    std::string bytes = std::to_string(dice_());
    while (bytes.size() < size) bytes += bytes + std::to_string(dice_());
    return bytes.substr(0, size);
  }

  void make_data(Disk& disk) {
    for (const char* name : {"kept", "edited", "same_size", "removed", "contested", "abandoned",
                             "old/a", "old/b", "sub/kept"})
      write(disk, join_path("/data", name), noise(8 + dice_() % 20));
    write(disk, "/data/old/model", noise(kWorthCopying + dice_() % 100));
    write(disk, "/data/sub/model", noise(kWorthCopying + 200));
    if (world_.seed % 8 == 0) write(disk, "/data/large", noise(kResumableSize + 5));
  }

  void change_data(Disk& disk) {
    World::let_time_pass();
    for (const char* name : {"edited", "contested", "sub/new"})
      write(disk, join_path("/data", name), noise(30 + dice_() % 20));
    write(disk, "/data/same_size", noise(disk["/data/same_size"].content->size()));
    write(disk, "/data/best", *disk["/data/sub/model"].content);
    if (dice_() % 2 == 0) write(disk, "/data/sub/model", noise(kWorthCopying + 200));
    if (disk.contains("/data/large"))
      write(disk, "/data/large", *disk["/data/large"].content + noise(kBlockSize));
    for (const std::string name : {"", "/a", "/b", "/model"})
      disk["/data/moved" + name] = disk.extract("/data/old" + name).mapped();
    for (const char* name : {"/data/removed", "/data/abandoned"}) disk.erase(name);
  }

  Resolved at(FakePlace& place, const std::string& path) {
    return *(*place.resolve({path}, Cancel()))[0];
  }

  void require(bool holds, const std::string& promise) const {
    if (!holds) throw Broken{fmt::format("{} (seed {}, {})", promise, world_.seed, moment_)};
  }

  Status run(const Work& work, const std::string& step = "", Fault fault = Fault::none) {
    problems_.clear();
    ++told_.runs;
    return world_.run(work, step, fault);
  }

  void run_well(const Work& work, const std::set<std::string>& expected = {}) {
    const Status status = run(work);
    require(status && problems_ == expected,
            fmt::format("a rerun finishes the job, but: {} {}",
                        status ? "" : status.error().message, fmt::join(problems_, " ")));
    for (const Disk* disk : {&world_.near, &world_.far}) {
      for (const auto& [path, file] : *disk)
        require(!path.ends_with(".tmp"), "a rerun leaves no litter, but there is " + path);
    }
  }

  /// Ends with the world as a run without faults leaves it.
  void at_every_step(const Work& work, const std::function<void(const Status&, Fault)>& check) {
    const World::Saved before = world_.save();
    (void)run(work);
    const World::Saved after = world_.save();
    for (const std::string& step : std::set(world_.steps())) {
      for (const auto& [fault, name] : {std::pair{Fault::crash_before, "crash before"},
                                        {Fault::crash_after, "crash after"},
                                        {Fault::error, "error at"},
                                        {Fault::link_lost_after, "link lost after"},
                                        {Fault::name_left_out, "name left out of"}}) {
        if (fault == Fault::name_left_out && !contains(step, "list /data")) continue;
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

  World world_;
  std::mt19937_64 dice_;
  FakePlace near_{world_, true};
  FakePlace far_{world_, false};
  LocalTransport local_;
  const State state_{local_, world_.state_folder};
  std::mutex mutex_;
  std::set<std::string> problems_;
  std::string moment_ = "no fault";
  Told told_;
};

class CopyStory : public Story {
public:
  using Story::Story;

  Told tell() {
    near_.gathers = far_.gathers = true;
    const SyncOptions options{.rules = {.delete_known = true}};
    const Work copy = [&](const Cancel& cancel) {
      FakePlace& from = pushes_ ? near_ : far_;
      FakePlace& to = pushes_ ? far_ : near_;
      return synchronize({from, to, {{at(from, "/data"), at(to, "/copy")}}, options, state_}, *this,
                         cancel);
    };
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
      const bool named = problems_.contains(name) ||
                         problems_.contains(std::string(parent_of(name))) ||
                         problems_.contains(".");
      require(!finished || named || found[name] == content,
              "what is not copied is named, but " + name + " is not");
    }
  }

  const bool pushes_ = world_.seed % 2 == 0;
  Disk& source_ = pushes_ ? world_.near : world_.far;
  Disk& destination_ = pushes_ ? world_.far : world_.near;
  const Contents theirs_{
      {"contested", "their edit"}, {"abandoned", "their edit, too"}, {"sub/theirs", "new"}};
};

class BackupStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const backup::BackupOptions options{.packing = world_.seed % 2 == 0 ? backup::Packing::never
                                                                        : backup::Packing::always};
    const Work back_up = [&](const Cancel& cancel) {
      backup::BackupResult result;
      return backup::back_up(
          {near_, at(near_, "/data"), "data", far_, at(far_, "/backup"), options, state_}, result,
          *this, cancel);
    };
    const Work prune = [&](const Cancel& cancel) {
      backup::PruneResult result;
      return backup::prune({far_, at(far_, "/backup"), "backup", {.last = 1}}, result, *this,
                           cancel);
    };
    make_data(world_.near);
    run_well(back_up);
    const Contents first = contents_of(world_.near, "/data");
    change_data(world_.near);
    Contents everything = contents_of(world_.near, "/data");
    everything.insert(first.begin(), first.end());

    at_every_step(back_up, [&](const Status& /*status*/, Fault /*fault*/) {
      require(restored({.at = backup::SnapshotNumber{1}}) == first,
              "an earlier snapshot stays whole");
      run_well(back_up);
      require(restored({}) == everything, "a purge never reaches the backup");
    });
    at_every_step(prune, [&](const Status& /*status*/, Fault /*fault*/) {
      require(restored({}) == everything, "a prune keeps the last version of every file");
      run_well(prune);
    });
    at_every_step(restore({}), [&](const Status& /*status*/, Fault /*fault*/) {
      for (const auto& [name, content] : contents_of(world_.near, "/back"))
        require(name.ends_with(".tmp") || content == everything.at(name),
                "no fragment has a final name, but " + name + " is one");
      require(restored({}) == everything, "a rerun of a restore finishes it");
    });
    return told_;
  }

private:
  Work restore(const backup::Choice& choice) {
    return [this, choice](const Cancel& cancel) -> Status {
      backup::Store store{far_, at(far_, "/backup")};
      STAGE_TRY(store.load(*this, cancel));
      STAGE_ASSIGN(backup::Chosen chosen, backup::choose_for_restore(store, choice, *this, cancel));
      backup::Archive archive(far_, "/backup", std::move(chosen.items));
      return synchronize({archive,
                          near_,
                          {{archive.root(), at(near_, "/back")}},
                          {.rules = {.only_missing = true}},
                          state_},
                         *this, cancel);
    };
  }

  Contents restored(const backup::Choice& choice) {
    const Status status = run(restore(choice));
    require(status && problems_.empty(),
            fmt::format("a restore succeeds, but: {} {}", status ? "" : status.error().message,
                        fmt::join(problems_, " ")));
    Contents contents = contents_of(world_.near, "/back");
    std::erase_if(world_.near, [](const auto& file) { return is_within(file.first, "/back"); });
    return contents;
  }
};

}  // namespace

Told simulate_copy(std::uint64_t seed) { return CopyStory(seed).tell(); }

Told simulate_backup(std::uint64_t seed) { return BackupStory(seed).tell(); }

}  // namespace stage::simulation
