#include "tests/support/stage_test.hpp"

#include "tests/support/sandbox.hpp"

namespace stage::test {

testing::AssertionResult exits(int code, const Outcome& outcome) {
  return testing::AssertionResult{outcome.exit_code == code} << outcome;
}

testing::AssertionResult mentions(const std::string& text, const std::string& word) {
  return testing::AssertionResult{occurrences(lower_case(text), lower_case(word)) > 0}
         << "the text is: " << text;
}

testing::AssertionResult same_tree(const fs::path& expected, const fs::path& actual) {
  const std::string differences = tree_differences(expected, actual);
  return testing::AssertionResult{differences.empty()} << differences.substr(0, 2000);
}

testing::AssertionResult holds(const fs::path& file, const std::string& content) {
  if (!fs::is_regular_file(file)) return testing::AssertionFailure() << file << " is not a file";
  const std::string actual = read_file(file);
  return testing::AssertionResult{actual == content}
         << file << " has " << actual.size() << " bytes, which begin "
         << testing::PrintToString(actual.substr(0, 40));
}

StageTest::StageTest() {
  fs::create_directories(local(""));
  fs::create_directories(home());
  write_file(ssh_config(), "");
  environment_ = account_environment(home());
  environment_.insert({{"XDG_CONFIG_HOME", machine_ / "config"},
                       {"XDG_STATE_HOME", machine_ / "state"},
                       {"TMPDIR", machine_.path()},
                       {"LANG", "C.UTF-8"},
                       {"TERM", "xterm-256color"},
                       // The account library is loaded before the sanitizer's runtime.
                       {"ASAN_OPTIONS", "verify_asan_link_order=0:exitcode=99"},
                       {"UBSAN_OPTIONS", "print_stacktrace=1:exitcode=99"}});
}

void StageTest::TearDown() {
  if (!HasFailure()) return;
  for (const Sshd& server : servers_) {
    const std::string log = server.log();
    const std::size_t shown = std::min<std::size_t>(log.size(), 600);
    std::cout << "The log of " << server.alias() << " ends:\n" << log.substr(log.size() - shown);
  }
}

Sshd& StageTest::start(SshdOptions options) {
  Sshd& server = servers_.emplace_back(std::move(options));
  append_file(ssh_config(), read_file(server.config()));
  return server;
}

Launch StageTest::program(Arguments arguments) const {
  return {.arguments = std::move(arguments), .environment = environment_, .directory = local("")};
}

Launch StageTest::command(Arguments arguments) const {
  arguments.insert(arguments.begin() + 1, flags_.begin(), flags_.end());
  arguments.insert(arguments.begin() + 1, {"-F", ssh_config()});
  arguments.insert(arguments.begin(), Sandbox::stage_program());
  return program(std::move(arguments));
}

Launch StageTest::on_terminal(Arguments arguments) const {
  Launch launch = command(std::move(arguments));
  launch.terminal = true;
  return launch;
}

Launch StageTest::with_json(Arguments arguments) const {
  arguments.insert(arguments.begin() + 1, "--json");
  return command(std::move(arguments));
}

void StageTest::use_odd_disks() {
  environment_["LD_PRELOAD"] += ':' + Sandbox::odd_disk().string();
}

void StageTest::answer_prompts_with(const std::string& answer) {
  write_script(machine_ / "askpass",
               "echo \"$1\" | tr '\\n' ' ' >> \"$TMPDIR/prompts\"\n"
               "echo >> \"$TMPDIR/prompts\"\necho '" +
                   answer + "'");
  environment_["SSH_ASKPASS"] = machine_ / "askpass";
  environment_["SSH_ASKPASS_REQUIRE"] = "force";
}

std::string route_name(const testing::TestParamInfo<Route>& info) {
  return info.param == Route::push ? "push" : info.param == Route::pull ? "pull" : "local";
}

RouteTest::RouteTest(SshdOptions options) : server_{start(std::move(options))} {
  fs::create_directory(source(""));
}

fs::path RouteTest::source(const fs::path& path) const {
  return (GetParam() == Route::pull ? remote("data") : local("data")) / path;
}

fs::path RouteTest::destination(const fs::path& path) const {
  return (GetParam() == Route::push ? remote("copy") : local("copy")) / path;
}

Arguments RouteTest::between(const std::string& verb, Arguments flags) const {
  flags.insert(flags.begin(), {verb, GetParam() == Route::pull ? "cluster:data" : "data",
                               GetParam() == Route::push ? "cluster:copy" : "copy"});
  return flags;
}

Arguments RouteTest::transfer(Arguments flags) const {
  return between(GetParam() == Route::pull ? "pull" : "push", std::move(flags));
}

}  // namespace stage::test
