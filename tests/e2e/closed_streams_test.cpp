// Some daemons and launchers start a program with a standard stream closed.
#include "tests/support/stage_test.hpp"

namespace stage::test {
namespace {

class ClosedStreams : public StageTest, public testing::WithParamInterface<Arguments> {
protected:
  ClosedStreams() { make_many_files(local("data"), 300, 3 * kib); }

  /// Runs stage with the parameter's descriptors closed, and leaves its id in the file "pid".
  Launch with_closed_streams(Arguments arguments) const {
    std::string script = R"(printf $$ >pid; exec "$@")";
    for (const std::string& number : GetParam()) script += ' ' + number + ">&-";
    Launch launch = command(std::move(arguments));
    launch.arguments.insert(launch.arguments.begin(), {"sh", "-c", script, "sh"});
    return launch;
  }
};

std::string streams_name(const testing::TestParamInfo<Arguments>& info) {
  std::string name = "closed";
  for (const std::string& number : info.param) name += number;
  return name;
}

INSTANTIATE_TEST_SUITE_P(With, ClosedStreams,
                         testing::Values(Arguments{"0"}, Arguments{"1"}, Arguments{"2"},
                                         Arguments{"0", "1", "2"}),
                         streams_name);

TEST_P(ClosedStreams, ABackupHoldsOnlyItsSourcesBytes) {
  EXPECT_TRUE(exits(
      0, run(with_closed_streams({"backup", "-v", "--json", "--pack", "never", "data", "kept"}))));
  EXPECT_TRUE(exits(0, stage({"check", "kept"})));
  for (const std::string& name : files_in(local("data")))
    ASSERT_TRUE(holds(local("kept") / name, read_file(local("data") / name)));
}

TEST_P(ClosedStreams, APushHoldsOnlyItsSourcesBytes) {
  start();
  EXPECT_TRUE(exits(0, run(with_closed_streams({"push", "-v", "data", "cluster:"}))));
  EXPECT_TRUE(same_tree(local("data"), remote("data")));
}

// Whether a message lands in a file depends on timing. Which file has the number does not.
TEST_P(ClosedStreams, NoFileOrSocketTakesTheNumber) {
  start();
  for (const char* verb : {"push", "backup"}) {
    Process process{with_closed_streams(
        {verb, "--log-file", "log", "--bwlimit", "10K", "data", std::string("cluster:") + verb})};
    ASSERT_TRUE(eventually([&] { return fs::exists(remote(verb)) || !process.running(); }));
    const fs::path descriptors = "/proc/" + read_file(local("pid")) + "/fd";
    for (const std::string& number : GetParam())
      EXPECT_EQ(fs::read_symlink(descriptors / number), "/dev/null") << verb << ' ' << number;
  }
}

}  // namespace
}  // namespace stage::test
