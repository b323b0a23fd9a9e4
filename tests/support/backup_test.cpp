#include "tests/support/backup_test.hpp"

#include <algorithm>
#include <csignal>

namespace stage::test {

Contents contents_of(const fs::path& root) {
  Contents contents;
  for (const std::string& name : files_in(root)) {
    if (!fs::is_symlink(root / name)) contents[name] = read_file(root / name);
  }
  return contents;
}

void corrupt(const fs::path& file, std::int64_t offset) {
  const auto time = fs::last_write_time(file);
  const unsigned mode = mode_of(file);
  set_mode(file, 0600);
  write_at(file, offset, std::string(1, static_cast<char>(~read_at(file, offset, 1).at(0))));
  set_mode(file, mode);
  fs::last_write_time(file, time);
}

void corrupt_in_pack(const fs::path& pack, const std::string& content) {
  const std::size_t start = read_file(pack).find(content.substr(content.size() / 2, 16));
  ASSERT_NE(start, std::string::npos);
  corrupt(pack, static_cast<std::int64_t>(start));
}

std::vector<fs::path> files_ending(const fs::path& folder, const std::string& suffix) {
  std::vector<fs::path> paths;
  for (const std::string& name : files_in(folder)) {
    if (name.ends_with(suffix)) paths.push_back(folder / name);
  }
  return paths;
}

void BackupTest::encrypt() {
  run_or_throw(program({"age-keygen", "-o", "key.txt"}));
  key_flags_ = {"--key", "key.txt"};
}

Sshd& BackupTest::keep_backup_on_server(SshdOptions options) {
  server_ = &start(std::move(options));
  folder_ = server_->home() / "backup";
  place_ = server_->alias() + ":backup";
  return *server_;
}

void BackupTest::keep_backup_on_drive(int seed, bool with_faults) {
  drive_.emplace();
  environment_.merge(drive_->environment());
  run_or_throw(command({"login", "--import", drive_->rclone_config()}));
  drive_->set("seed=" + std::to_string(seed));
  if (with_faults) drive_->set("faults=1");
  // The waits between tries are in proportion to this.
  flags_ = {"--timeout", "2"};
  folder_ = place_ = "drive:backup";
}

void BackupTest::keep_backup_with(Keeper keeper, int seed, bool with_faults) {
  if (keeper == Keeper::drive) return keep_backup_on_drive(seed, with_faults);
  if (keeper == Keeper::server) {
    keep_backup_on_server({.faults = SftpFaults{}});
    return;
  }
  const std::string server = keeper == Keeper::minio ? "minio" : "garage";
  if (!S3Rig::is_installed(server)) GTEST_SKIP() << server << " is not installed";
  environment_.merge(bucket_.emplace(server).environment());
  if (with_faults) bucket_->inject_faults(seed);
  flags_ = {"--timeout", "2"};
  folder_ = place_ = "s3://lab/backup";
}

void BackupTest::reach_data_by_server() {
  source_ = start().alias() + ':' + local("data").string();
}

void BackupTest::move_backup_to(const std::string& name) {
  place_ = place_.substr(0, place_.find(':') + 1) + name;
  folder_ = drive_ ? fs::path(place_) : server_->home() / name;
}

Names BackupTest::stored_temporaries() const {
  if (!drive_ && !bucket_) return temporaries_in(stored());
  Names names = json({"ls", "-R", place_}).entries("file");
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".tmp"); });
  if (bucket_ && bucket_->abandoned_parts() > 0) names.emplace_back("parts of an upload");
  return names;
}

Arguments BackupTest::backup_command(Arguments flags) const {
  if (!key_flags_.empty()) {
    std::ranges::replace(flags, std::string("never"), std::string("auto"));
    if (files_in(kept_keys()).empty()) flags.insert(flags.end(), {"--encrypt", "--key", "key.txt"});
  }
  flags.insert(flags.begin(), {"backup", source_, place_});
  return flags;
}

Arguments BackupTest::prune_command(Arguments flags) const {
  flags.insert(flags.begin(), {"prune", place_});
  return flags;
}

Report BackupTest::check_backup(Arguments flags) const {
  flags.insert(flags.begin(), {"check", folder_});
  return json(std::move(flags));
}

Report BackupTest::restore(Arguments flags) const {
  remove_tree(local("out"));
  flags.insert(flags.begin(), key_flags_.begin(), key_flags_.end());
  flags.insert(flags.begin(), {"restore", folder_, "out"});
  return json(std::move(flags));
}

Report BackupTest::restore_in_place(Arguments flags) const {
  flags.insert(flags.begin(), key_flags_.begin(), key_flags_.end());
  flags.insert(flags.begin(), {"restore", folder_, source_});
  return json(std::move(flags));
}

Contents BackupTest::restored(Arguments flags) const {
  EXPECT_TRUE(exits(0, restore(std::move(flags))));
  return contents_of(out());
}

std::vector<std::int64_t> BackupTest::snapshots() const {
  const Report report = json({"snapshots", folder_});
  std::vector<std::int64_t> ids;
  const auto next = [&] { return "snapshots/" + std::to_string(ids.size()) + "/id"; };
  while (report.has(next())) ids.push_back(report.number(next()));
  return ids;
}

bool BackupTest::restorable(const std::string& path, const std::string& content) const {
  const auto gives = [&](Arguments flags) {
    flags.push_back("/" + path);
    return restore(std::move(flags)).exit_code == 0 && holds(out(path), content);
  };
  if (gives({})) return true;
  const Report report = json({"snapshots", folder_, path});
  for (int i = 0; report.has("versions/" + std::to_string(i) + "/snapshot"); ++i) {
    for (const char* key : {"/snapshot", "/last_snapshot"}) {
      const std::string& id = report.raw("versions/" + std::to_string(i) + key);
      if (id != "null" && gives({"--at", id})) return true;
    }
  }
  return false;
}

bool BackupTest::killed_after(int steps, const Arguments& arguments, SftpFaults faults) {
  const auto stall_after = [&](int count) {
    faults.stall_after = count;
    if (bucket_) return bucket_->stall_after(count == 0 ? -1 : count);
    if (!drive_) return server_->set_faults(faults);
    // Drive needs about half as many steps.
    drive_->set("stall_after=" + std::to_string(count == 0 ? -1 : count / 2));
  };
  if (drive_) drive_->set("reset_counters=1");
  stall_after(steps);
  Process process{command(arguments)};
  const auto is_stalled = [this] {
    return bucket_ ? bucket_->stalled() : drive_ ? drive_->stalled() : server_->stalled();
  };
  EXPECT_TRUE(eventually([&] { return is_stalled() || !process.running(); }));
  process.signal(SIGKILL);
  const Outcome outcome = process.wait();
  EXPECT_TRUE(outcome.exit_code == 0 || outcome.exit_code == -SIGKILL) << outcome;
  stall_after(0);
  return outcome.exit_code == -SIGKILL;
}

}  // namespace stage::test
