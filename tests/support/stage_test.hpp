#pragma once

#include <gtest/gtest.h>

#include <list>

#include "tests/support/files.hpp"
#include "tests/support/report.hpp"
#include "tests/support/sshd.hpp"
#include "tests/support/text.hpp"
#include "tests/support/tree.hpp"
#include "tests/support/wait.hpp"

namespace stage::test {

testing::AssertionResult exits(int code, const Outcome& outcome);
/// Whether the text has the word, in either case.
testing::AssertionResult mentions(const std::string& text, const std::string& word);
testing::AssertionResult same_tree(const fs::path& expected, const fs::path& actual);
/// Does not print the content, which may be large.
testing::AssertionResult holds(const fs::path& file, const std::string& content);

/// A user's machine: a working folder, a home, no terminal, no agent, and an ssh configuration that
/// knows only the servers that the test starts.
class StageTest : public testing::Test {
protected:
  StageTest();
  void TearDown() override;

  Sshd& start(SshdOptions options = {});

  /// A path in the folder where `stage` runs.
  fs::path local(const fs::path& path) const { return machine_ / "work" / path; }
  /// A path in the login directory of the first server.
  fs::path remote(const fs::path& path) const { return servers_.front().home() / path; }
  fs::path home() const { return machine_ / "home"; }
  fs::path state() const { return machine_ / "state/stage"; }
  fs::path config_file() const { return machine_ / "config/stage/config.toml"; }
  fs::path ssh_config() const { return machine_ / "ssh_config"; }

  /// Any program, in this user's environment.
  Launch program(Arguments arguments) const;
  /// `stage`, with `-F` and `flags_` after the first argument.
  Launch command(Arguments arguments) const;
  Launch on_terminal(Arguments arguments) const;
  Launch with_json(Arguments arguments) const;

  Outcome stage(Arguments arguments) const { return run(command(std::move(arguments))); }
  Report json(Arguments arguments) const { return Report{run(with_json(std::move(arguments)))}; }

  /// From now on, programs on this machine meet those of tools/odd_disk.cpp.
  void use_odd_disks();

  /// Sets SSH_ASKPASS to a program that gives this answer to every prompt.
  void answer_prompts_with(const std::string& answer);
  Names prompts() const { return lines_of(read_file(machine_ / "prompts")); }

  Environment environment_;
  Arguments flags_;

private:
  TempDir machine_;
  std::list<Sshd> servers_;
};

enum class Route { push, pull, local };
std::string route_name(const testing::TestParamInfo<Route>& info);

/// For what must hold whichever side is remote. The server is "cluster".
class RouteTest : public StageTest, public testing::WithParamInterface<Route> {
protected:
  explicit RouteTest(SshdOptions options = {});

  fs::path source(const fs::path& path = "") const;
  fs::path destination(const fs::path& path = "") const;
  /// The arguments that run `verb` from the source to the destination.
  Arguments between(const std::string& verb, Arguments flags = {}) const;
  /// The arguments of the push or pull.
  Arguments transfer(Arguments flags = {}) const;
  Report copy(Arguments flags = {}) const { return json(transfer(std::move(flags))); }

  Sshd& server_;
};

}  // namespace stage::test
