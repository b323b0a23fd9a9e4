// No copy is open to anyone who could not read its source.
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class Privacy : public RouteTest {
protected:
  Privacy() {
    make_files(source(), {".env", "public", "raw", "run.sh", "team", "private/inner"});
    for (const auto& [name, mode] : std::map<std::string, unsigned>{
             {".env", 0600}, {"raw", 0444}, {"run.sh", 0755}, {"team", 0640}, {"private", 0700}})
      set_mode(source(name), mode);
  }

  void make_project() const {
    fs::create_directory(destination());
    set_mode(destination(), 02770);
  }
  void share_with_a_colleague(const fs::path& path) const {
    run_or_throw(program({"setfacl", "-m", "u:54320:rwX", path}));
  }

  /// The files, members of tars included, that the group can read there.
  Names open_to_the_group() const {
    const std::string script =
        R"(cd "$0"; find . -type d ! -perm -g+x -prune -o -type f -perm -g+r )"
        R"(\( -name '*.tar*' -exec tar -tf {} \; -o ! -name '*.zst' -printf '%P\n' \) )"
        R"(| grep -v /$ | LC_ALL=C sort)";
    return lines_of(run_or_throw(program({"sh", "-c", script, destination()})));
  }
};

INSTANTIATE_TEST_SUITE_P(By, Privacy, testing::Values(Route::push, Route::pull), route_name);

TEST_P(Privacy, InAProjectTheGroupGainsOnlyWhatAnyoneCouldRead) {
  make_project();
  ASSERT_TRUE(exits(0, copy()));
  for (const auto& [name, mode] : std::map<std::string, unsigned>{{".env", 0600},
                                                                  {"public", 0664},
                                                                  {"raw", 0444},
                                                                  {"run.sh", 0775},
                                                                  {"team", 0640},
                                                                  {"private", 02700}})
    EXPECT_EQ(mode_of(destination(name)), mode) << name;
  ASSERT_TRUE(exits(0, copy({"--chmod", "g+rwX"})));
  EXPECT_EQ(mode_of(destination(".env")), 0660U);
}

TEST_P(Privacy, ShardsAndBackupsThereShowNoMore) {
  for (const Arguments& arguments : {transfer({"--pack"}), between("backup", {"--pack", "always"}),
                                     between("backup", {"--pack", "never"})}) {
    remove_tree(destination());
    make_project();
    ASSERT_TRUE(exits(0, stage(arguments)));
    EXPECT_EQ(open_to_the_group(), (Names{"public", "raw", "run.sh", "team"})) << arguments.back();
  }
}

TEST_P(Privacy, ABackupShowsNoPrivateNameAndClosesWhatItsSourceCloses) {
  const Arguments back_up =
      between("backup", {"--pack", "always", "--plain", "inner", "--plain", "raw"});
  make_project();
  set_mode(source("private"), 0755);
  ASSERT_TRUE(exits(0, stage(back_up)));
  EXPECT_EQ(mode_of(destination(".stage/snapshots/000001.zst")), 0660U);
  for (const char* name : {"private", "raw", "public"}) set_mode(source(name), 0700);
  ASSERT_TRUE(exits(0, stage(back_up)));
  EXPECT_EQ(open_to_the_group(), Names{"team"});
  EXPECT_EQ(mode_of(destination("private")), 02700U);
  const Launch names =
      program({"sh", "-c",
               R"(find "$0" -name '*.zst' -perm /077 -exec zstdcat {} + | grep -c 'inner\|public')",
               destination()});
  EXPECT_EQ(run(names).out, "0\n");

  remove_tree(destination());
  set_mode(source(), 0750);
  ASSERT_TRUE(exits(0, stage(back_up)));
  for (const auto& [name, mode] : std::map<std::string, unsigned>{
           {"", 0750}, {".stage", 0700}, {"private", 0700}, {"private/inner", 0600}})
    EXPECT_EQ(mode_of(destination(name)), mode) << name;
}

TEST_P(Privacy, AnAclsMaskNeverBecomesTheGroupsRights) {
  write_file(source("odd \\ name\n"), "x");
  set_mode(source("odd \\ name\n"), 0600);
  const std::map<std::string, unsigned> modes{
      {".env", 0600}, {"odd \\ name\n", 0600}, {"private", 0700}, {"public", 0644}, {"team", 0640}};
  for (const auto& [name, mode] : modes) share_with_a_colleague(source(name));
  ASSERT_EQ(mode_of(source(".env")), 0660U);
  const std::string from = transfer()[1];
  for (const Arguments& arguments :
       std::vector<Arguments>{transfer(),
                              transfer(),
                              {"backup", from, "backup"},
                              {"restore", "backup", "restored"},
                              {"push", "--pack", from, "shards"},
                              {"pull", "--unpack", "shards", "unpacked"}})
    ASSERT_TRUE(exits(0, stage(arguments)));
  for (const fs::path& copy : {destination(), local("restored"), local("unpacked")}) {
    for (const auto& [name, mode] : modes) EXPECT_EQ(mode_of(copy / name), mode) << copy / name;
  }
  EXPECT_EQ(json({"push", "--pack", from, "shards"}).number("shards_written"), 0);
  EXPECT_EQ(json({"backup", from, "backup"}).raw("snapshot"), "null");
}

TEST_P(Privacy, NorDoesTheMaskOfAFileThatIsReplaced) {
  ASSERT_TRUE(exits(0, copy()));
  share_with_a_colleague(destination(".env"));
  append_file(source(".env"), "more");
  EXPECT_TRUE(exits(0, copy()));
  EXPECT_EQ(mode_of(destination(".env")), 0600U);
}

}  // namespace
}  // namespace stage::test
