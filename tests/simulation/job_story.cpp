#include <filesystem>
#include <fstream>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "base/random.hpp"
#include "sync/restore/restore.hpp"
#include "tests/simulation/story.hpp"
#include "tests/support/checkpoint.hpp"

namespace stage::simulation {
namespace {

constexpr const char* kFirstDay = R"(
  git init -q --template= -b main && git config core.logAllRefUpdates false
  git commit -q --allow-empty -m one
  sqlite3 db '.dbconfig no_ckpt_on_close on' 'pragma page_size=512; pragma journal_mode=wal;
    create table t(v); insert into t values(1)')";
constexpr const char* kPackAndClose = R"(
  git commit -q --allow-empty -m two && git -c gc.writeCommitGraph=false gc -q
  sqlite3 db 'insert into t values(2)')";
constexpr const char* kCommitAndDie = R"(
  git commit -q --allow-empty -m two
  sqlite3 db '.dbconfig no_ckpt_on_close on' 'pragma wal_checkpoint(truncate); insert into t values(2)')";
constexpr const char* kJudge = R"(
  git fsck >&2 && git log -1 --format=%s && sqlite3 db 'pragma integrity_check; select max(v) from t')";

class JobStory : public Story {
public:
  using Story::Story;

  Told tell() {
    const Work back_up = backing_up();
    work_with_real_tools(kFirstDay);
    for (const char* name : {"epoch_1.pt", "epoch_2.pt", "best.pt"})
      save(name, test::checkpoint(noise(30)));
    save("result", noise(20));
    run_well(back_up);
    const Contents first = contents_of(world_.near, "/data");

    World::let_time_pass();
    work_with_real_tools(world_.seed % 4 < 2 ? kPackAndClose : kCommitAndDie);
    save("epoch_3.pt", test::checkpoint(noise(30)));
    for (const char* name : {"epoch_4.pt", "best.pt"}) save(name, test::cut_checkpoint(noise(30)));
    for (const char* name : {"/data/epoch_1.pt", "/data/result"}) world_.near.erase(name);
    Contents healthy = contents_of(world_.near, "/data");
    healthy["result"] = first.at("result");
    restore_in_place(healthy);
    world_.near.erase("/data/result");

    healthy["best.pt"] = first.at("best.pt");
    at_every_step(back_up, [&](const Status& /*status*/, Fault fault) {
      const Contents after_the_fault = restored();
      require(after_the_fault.at("best.pt") == first.at("best.pt"),
              "a cut file displaces no whole one");
      // Nothing shows that a listing has left out a new object.
      require(fault == Fault::name_left_out || verdict_on(after_the_fault).find("\nok\n") == 3,
              "a repository and a database come back sound");
      run_well(back_up);
      const Contents after_the_rerun = restored();
      require(verdict_on(after_the_rerun) == "two\nok\n2\n", "with all that was committed");
      require(is_restored(healthy, after_the_rerun, first, fault),
              "what is lost comes back, and nothing else");
    });
    return told_;
  }

  void on_problem(const Problem& problem) override {
    if (problem.what != Problem::What::cut && problem.what != Problem::What::skipped)
      Story::on_problem(problem);
  }

private:
  void save(const std::string& name, std::string content) {
    write(world_.near, "/data/" + name, std::move(content));
  }

  /// Before a backup has seen what the job did.
  void restore_in_place(const Contents& healthy) {
    const Work restore = [this](const Cancel& cancel) {
      backup::RestoreResult result;
      return backup::restore(
          {backup_at(far_, With::backup_key), near_, at(near_, "/data"), {}, {}, state_}, result,
          *this, cancel);
    };
    world_.near["/data"].mtime = World::true_time();
    run_well(restore);
    require(contents_of(world_.near, "/data") == healthy,
            "a restore judges the folder that it fills");
  }

  /// Runs the script in a real folder that holds `files`, and leaves in them what it left there.
  static std::string run_on(Contents& files, const char* script) {
    namespace fs = std::filesystem;
    const fs::path folder = fs::temp_directory_path() / ("stage-job-" + random_hex(8));
    fs::create_directories(folder / ".git/refs");
    for (const auto& [name, content] : files) {
      fs::create_directories((folder / name).parent_path());
      std::ofstream(folder / name) << content;
    }
    std::vector<std::string> variables{"GIT_CONFIG_GLOBAL=/dev/null"};
    for (const std::string role : {"GIT_AUTHOR", "GIT_COMMITTER"})
      variables.insert(variables.end(), {role + "_NAME=a", role + "_EMAIL=a@example.org",
                                         role + "_DATE=1700000000 +0000"});
    const auto ran =
        run_program({{"sh", "-ec", std::string("cd \"$0\"") + script, folder}, variables});
    files.clear();
    for (const auto& file : fs::recursive_directory_iterator(folder)) {
      if (file.is_regular_file())
        files[file.path().lexically_relative(folder)] = *read_file(file.path(), kMiB);
    }
    fs::remove_all(folder);
    return !ran                  ? ran.error().message
           : ran->exit_code == 0 ? ran->output
                                 : "failed: " + ran->errors;
  }

  void work_with_real_tools(const char* script) {
    const Contents before = contents_of(world_.near, "/data");
    Contents after = before;
    const std::string said = run_on(after, script);
    require(!said.starts_with("failed"), said);
    for (const auto& [name, content] : before) {
      if (!after.contains(name)) world_.near.erase("/data/" + name);
    }
    for (const auto& [name, content] : after) {
      if (!before.contains(name) || before.at(name) != content) save(name, content);
    }
  }

  /// The last commit, the database's own check, and its last row.
  const std::string& verdict_on(const Contents& tree) {
    const auto [known, is_new] = verdicts_.try_emplace(tree);
    Contents files = tree;
    if (is_new) known->second = run_on(files, kJudge);
    return known->second;
  }

  std::map<Contents, std::string> verdicts_;
};

}  // namespace

Told simulate_job(std::uint64_t seed) { return JobStory(seed).tell(); }

}  // namespace stage::simulation
