#include "cli/app.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/context.hpp"
#include "cli/help.hpp"
#include "cli/json.hpp"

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
    case ErrorKind::capped: return "daily_cap";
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
  App(const std::string& program, const Cancel& interrupted)
      : context_{console_, interrupted, common_, program} {
    for (const auto make : {make_push, make_pull, make_diff, make_verify, make_ls, make_backup,
                            make_restore, make_snapshots, make_check, make_prune, make_quota,
                            make_expiring, make_doctor, make_login, make_logout}) {
      commands_.push_back(make());
      syntaxes_.push_back(commands_.back()->syntax());
    }
  }

  int run(std::vector<std::string> words) {
    // Known before parsing, so that a line that does not parse gets its document too.
    common_.output.json = has_word(words, "--json");
    Result<ExitCode> outcome = dispatch(std::move(words));
    if (outcome.is(ErrorKind::cancelled))
      outcome = Error{ErrorKind::cancelled, "interrupted", "rerun to continue"};
    if (!outcome) console_.error(outcome.error().sentence());
    ExitCode code = outcome ? *outcome : exit_code_for(outcome.error().kind);
    if (common_.output.json && !common_.help) console_.raw(document(outcome, code) + '\n');
    if (const Status written = console_.finish(); !written) {
      console_.error(written.error().message);
      code = std::max(code, ExitCode::incomplete);
    }
    return static_cast<int>(code);
  }

private:
  Result<ExitCode> dispatch(std::vector<std::string> words) {
    std::optional<std::string> name = take_command_name(common_.flags(), words);
    if (name == "help") {
      name = take_command_name(common_.flags(), words);
      words.emplace_back("--help");
    }
    if (!name) return without_command(words);
    STAGE_ASSIGN(chosen_, find_command(*name));
    const Syntax& syntax = syntaxes_[*chosen_];

    std::vector<Flag> flags = common_.flags();
    flags.insert(flags.end(), syntax.flags.begin(), syntax.flags.end());
    auto operands = parse_arguments(flags, std::move(words));
    if (common_.help) return show(command_help(syntax, common_.flags()));
    if (!operands) {
      const Error& error = operands.error();
      return usage_error(error.message,
                         error.hint.empty() ? "see stage " + *name + " --help" : error.hint);
    }
    if (operands->size() < syntax.operands.least || operands->size() > syntax.operands.most) {
      return usage_error(
          fmt::format("{} takes {}, so there are too {} arguments", *name, syntax.operands.shown,
                      operands->size() < syntax.operands.least ? "few" : "many"),
          "see stage " + *name + " --help");
    }
    console_.configure(common_.output);
    STAGE_TRY(context_.prepare());
    return commands_[*chosen_]->run(*operands, context_);
  }

  Result<ExitCode> without_command(const std::vector<std::string>& words) {
    if (has_word(words, "--version")) return show("stage " STAGE_VERSION "\n");
    if (has_word(words, "--help") || has_word(words, "-h")) return show(overview(syntaxes_));
    if (words.empty()) console_.raw(overview(syntaxes_) + '\n');
    return usage_error("no command was given", "see stage --help");
  }

  [[nodiscard]] Result<std::size_t> find_command(const std::string& name) const {
    std::vector<std::string> names;
    for (const Syntax& syntax : syntaxes_) {
      if (syntax.name == name) return names.size();
      names.push_back(syntax.name);
    }
    return usage_error("there is no command " + printable(name),
                       suggestion(name, names, "see stage --help"));
  }

  ExitCode show(const std::string& text) {
    common_.help = true;
    console_.raw(text);
    return ExitCode::done;
  }

  [[nodiscard]] std::string document(const Result<ExitCode>& outcome, ExitCode code) const {
    if (const auto own = chosen_ && outcome ? commands_[*chosen_]->own_document() : std::nullopt)
      return *own;
    Json json;
    json.count("version", kJsonVersion);
    chosen_ ? json.text("command", syntaxes_[*chosen_].name) : json.null("command");
    json.integer("exit_code", static_cast<int>(code)).null("error");
    if (!outcome) {
      json.object("error", Json()
                               .text("kind", kind_name(outcome.error().kind))
                               .text("message", outcome.error().sentence()));
    }
    if (chosen_) commands_[*chosen_]->describe(json);
    return json.dump();
  }

  Console console_;
  CommonFlags common_;
  Context context_;
  std::vector<std::unique_ptr<Command>> commands_;
  std::vector<Syntax> syntaxes_;
  std::optional<std::size_t> chosen_;
};

}  // namespace

int run_app(const std::string& program, std::vector<std::string> words, const Cancel& interrupted) {
  return App(program, interrupted).run(std::move(words));
}

}  // namespace stage::cli
