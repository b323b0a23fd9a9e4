#include "tests/support/job_test.hpp"

namespace stage::test {

void JobTest::write_young(const fs::path& path, const std::string& content) {
  write_file(data(path), content);
  set_mtime(data(path), young_time_ += 2);
}

Names JobTest::gone(const Report& report, const std::string& fate) {
  EXPECT_TRUE(exits(0, report));
  return report.paths("gone", "fate", fate);
}

std::string JobTest::sql(const std::string& statement, const fs::path& folder) const {
  return run_or_throw(program({"sqlite3", folder / "study.db", statement}));
}

std::string JobTest::rows(const fs::path& folder) const {
  return sql("pragma integrity_check; select count(*) from t", folder);
}

void JobTest::add_rows_and_die(int count) const {
  const std::string insert =
      "insert into t select value from generate_series(1, " + std::to_string(count) + ")";
  run_or_throw(program({"sqlite3", "data/study.db", ".dbconfig no_ckpt_on_close on",
                        "pragma journal_mode=wal; create table if not exists t(v)", insert}));
  ASSERT_GT(fs::file_size(data("study.db-wal")), 0U);
}

Launch JobTest::git_command(Arguments arguments, const fs::path& folder) const {
  arguments.insert(arguments.begin(),
                   {"git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.org"});
  return program(std::move(arguments));
}

std::string JobTest::git(Arguments arguments, const fs::path& folder) const {
  return run_or_throw(git_command(std::move(arguments), folder));
}

void JobTest::commit(const std::string& subject) const {
  if (!fs::exists(data(".git"))) git({"init", "--template=", "-b", "main"});
  git({"commit", "--allow-empty", "-m", subject});
}

std::string JobTest::last_commit(const fs::path& folder) const {
  return git({"log", "-1", "--format=%s"}, folder);
}

}  // namespace stage::test
