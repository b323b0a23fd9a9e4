#include "cli/app.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/commands/table.hpp"
#include "cli/gdrive/entry.hpp"
#include "cli/output/version.hpp"
#include "cli/session.hpp"
#include "cli/syntax/arguments.hpp"
#include "cli/syntax/completion.hpp"
#include "cli/syntax/help.hpp"
#include "cli/syntax/invocation.hpp"
#include "cli/syntax/manual.hpp"

namespace stage::cli {
namespace {

constexpr int kJsonVersion = 1;

std::string kind_name(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::failed: return "failed";
    case ErrorKind::not_found: return "not_found";
    case ErrorKind::denied: return "denied";
    case ErrorKind::no_space: return "no_space";
    case ErrorKind::changed: return "changed";
    case ErrorKind::damaged: return "damaged";
    case ErrorKind::usage: return "usage";
    case ErrorKind::unreachable: return "unreachable";
    case ErrorKind::login: return "login";
    case ErrorKind::disconnected: return "disconnected";
    case ErrorKind::guard: return "guard";
    case ErrorKind::rate_limited: return "daily_cap";
    case ErrorKind::cancelled: break;
  }
  return "interrupted";
}

bool has_word(const std::vector<std::string>& words, const char* word) {
  const auto end = std::find(words.begin(), words.end(), "--");
  return std::find(words.begin(), end, word) != end;
}

class App {
public:
  explicit App(Session& session)
      : session_(session), console_(session.console), common_(session.flags) {}

  int run(std::vector<std::string> words) {
    // Known before parsing, so that a line that does not parse gets its document too.
    common_.output.json = has_word(words, "--json");
    Result<ExitCode> outcome = dispatch(std::move(words));
    if (outcome.is(ErrorKind::cancelled)) outcome = interruption();
    if (!outcome) console_.error(outcome.error().sentence());
    const ExitCode code = outcome ? *outcome : exit_code_for(outcome.error().kind);
    if (common_.output.json && !common_.help) console_.raw(document(outcome, code) + '\n');
    return session_.finish(code, outcome ? Status{} : outcome.error());
  }

private:
  Result<ExitCode> dispatch(std::vector<std::string> words) {
    if (!words.empty() && words[0] == "--complete")
      return show(completions_for({words.begin() + 1, words.end()}));
    std::optional<std::string> name = take_command_name(common_.flags(), words);
    if (name == "help") {
      name = take_command_name(common_.flags(), words);
      words.emplace_back("--help");
    }
    if (!name) return without_command(words);
    STAGE_TRY(line_.choose(*name, common_));
    const Status parsed = line_.parse(std::move(words));
    if (common_.help) return show(command_help(line_.syntax, common_.flags()));
    STAGE_TRY(parsed);
    STAGE_TRY(session_.start(line_.syntax));
    return line_.command->run(line_.operands, session_.context);
  }

  Result<ExitCode> without_command(const std::vector<std::string>& words) {
    if (has_word(words, "--version")) return show(version_report());
    if (has_word(words, "--manual")) return show(manual_page(all_syntaxes(), common_.flags()));
    if (has_word(words, "--help") || has_word(words, "-h")) return show(overview(all_tasks()));
    if (words.empty()) console_.raw(overview(all_tasks()) + '\n');
    return usage_error("no command was given", "see stage --help");
  }

  ExitCode show(const std::string& text) {
    common_.help = true;
    console_.raw(text);
    return ExitCode::done;
  }

  [[nodiscard]] std::string document(const Result<ExitCode>& outcome, ExitCode code) const {
    if (const auto own = line_.command && outcome ? line_.command->own_document() : std::nullopt)
      return *own;
    Json json;
    json.count("version", kJsonVersion);
    json.null("command");
    if (line_.command) json.text("command", line_.syntax.name);
    json.integer("exit_code", static_cast<int>(code)).null("error");
    if (!outcome) {
      json.object("error", Json()
                               .text("kind", kind_name(outcome.error().kind))
                               .text("message", outcome.error().sentence()));
    }
    if (line_.command) line_.command->describe(json);
    return json.pretty();
  }

  Session& session_;
  Console& console_;
  CommonFlags& common_;
  Invocation line_;
};

}  // namespace

int run_app(const std::string& program, std::vector<std::string> words, const Cancel& interrupted) {
  Session session(program, interrupted);
  if (const auto line = gdrive::recognise(program, words))
    return gdrive::run_gdrive(*line, session);
  return App(session).run(std::move(words));
}

}  // namespace stage::cli
