#include "cli/gdrive/entry.hpp"

#include <sys/utsname.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/gdrive/client.hpp"
#include "cli/gdrive/credentials.hpp"
#include "cli/syntax/arguments.hpp"
#include "cli/syntax/help.hpp"

namespace stage::cli::gdrive {

namespace {

std::string gdrive_version() {
  utsname system{};
  ::uname(&system);
  const std::string machine = system.machine;
  return fmt::format("gdrive: 2.1.1\nGolang: none (stage " STAGE_VERSION ")\nOS/Arch: {}/{}\n",
                     lowercase(system.sysname),
                     machine == "x86_64"    ? "amd64"
                     : machine == "aarch64" ? "arm64"
                                            : machine);
}

Status carry_out(const std::vector<std::string>& words, Context& context) {
  if (words.size() == 1 && words[0] == "version") {
    context.console.raw(gdrive_version());
    return {};
  }
  if (!words.empty() && is_among(words[0], "help --help -h")) {
    STAGE_ASSIGN(const std::string help, help_for({words.begin() + 1, words.end()}));
    context.console.raw(help);
    return {};
  }
  STAGE_ASSIGN(const Line line, parse_line(words));
  STAGE_ASSIGN(const auto api, log_in(line, context));
  api->leave = context.places.access.drive;
  // A sync is of the files that it has marked itself.
  api->leave.own_files_only |= line.verb->words.starts_with("sync ");
  Client client(api, context);
  Status status = line.verb->run(line, client);
  if (status.is(Reason::may_be_hidden) && !api->credentials().sees_everything())
    context.console.warning(
        "this login sees only what stage made; stage login --full-access shows it gdrive's "
        "folders too");
  return status;
}

/// As gdrive did: an error of usage goes to stderr, and any other to stdout.
void print_failure(const Error& failure, Console& console) {
  console.record_error(failure.sentence());
  const bool is_usage = failure.kind == ErrorKind::usage;
  if (is_usage) std::fputs(failure.sentence().c_str(), stderr);
  console.raw((is_usage ? "" : failure.sentence()) + '\n');
}

Status take_own_flags(const SplitLine& line, Session& session) {
  const auto parsed = parse_arguments(session.flags.flags(), line.own_flags);
  if (session.flags.help) return {};
  STAGE_TRY(parsed);
  if (session.flags.output.json) return usage_error("gdrive's commands have no --json");
  return session.start(drive_syntax());
}

/// An error may ask for one of these, and a link named gdrive has no other place for it.
SplitLine with_leave_moved_ahead(SplitLine line) {
  for (const char* flag : {"--acknowledge-abuse", "--own-files-only"}) {
    if (std::erase(line.words, flag) > 0) line.own_flags.emplace_back(flag);
  }
  return line;
}

}  // namespace

std::optional<SplitLine> recognise(const std::string& program,
                                   const std::vector<std::string>& words) {
  if (name_of(program).starts_with("gdrive")) return with_leave_moved_ahead({{}, words});
  // A line that is being completed is not to be run.
  if (!words.empty() && words[0] == "--complete") return std::nullopt;
  const auto name = find_command_name(CommonFlags().flags(), words);
  const auto is = [&](auto word, const char* text) { return word != words.end() && *word == text; };
  if (is(name, "drive"))
    return with_leave_moved_ahead({{words.begin(), name}, {name + 1, words.end()}});
  if (is(name, "help") && is(name + 1, "drive")) return SplitLine{{words.begin(), name}, {"help"}};
  return std::nullopt;
}

Syntax drive_syntax() {
  return {.name = "drive",
          .operands = {"COMMAND...", 0, Operands::kAny},
          .summary = "gdrive's commands; see stage drive help",
          .description =
              "The commands of gdrive 2.1, with its flags, output and exit codes. A link named "
              "gdrive "
              "does the same. stage's own flags go before the word drive.",
          .examples = {{"stage drive help", "lists them"}}};
}

int run_gdrive(const SplitLine& line, Session& session) {
  Console& console = session.console;
  if (const Status started = take_own_flags(line, session); !started) {
    console.error(started.error().sentence());
    return session.finish(ExitCode::incomplete, started);
  }
  if (session.flags.help) {
    console.raw(command_help(drive_syntax(), session.flags.flags()));
    return session.finish(ExitCode::done, {});
  }
  const Status status = carry_out(line.words, session.context);
  if (status) return session.finish(ExitCode::done, status);
  if (status.is(ErrorKind::cancelled)) {
    console.error(interruption().sentence());
    return session.finish(ExitCode::interrupted, status);
  }
  print_failure(status.error(), console);
  return session.finish(ExitCode::incomplete, status);
}

}  // namespace stage::cli::gdrive
