#include "cli/syntax/manual.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/gdrive/line.hpp"
#include "cli/syntax/help.hpp"

namespace stage::cli {
namespace {

using Terms = std::vector<std::pair<std::string, std::string>>;

/// Formatters would turn these into typographic marks, which a shell does not take.
std::string roff(std::string_view text) {
  std::string out = replaced(text, '\\', "\\e");
  for (const auto& [mark, escape] :
       {std::pair{'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}, {'~', "\\(ti"}, {'^', "\\(ha"}})
    out = replaced(out, mark, escape);
  return out.starts_with('.') ? "\\&" + out : out;
}

std::string term_list(const Terms& terms) {
  std::string out;
  for (const auto& [term, meaning] : terms)
    out += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(trimmed(term)), roff(meaning));
  return out;
}

std::string flag_list(const std::vector<Flag>& flags) {
  Terms terms;
  for (const Flag& flag : flags)
    terms.emplace_back(replaced(flag.names, ',', ", ") + ' ' + flag.value_name, flag.help);
  return term_list(terms);
}

std::string command_section(const Syntax& command) {
  std::string out = fmt::format(".SS stage {} {}\n{}\n{}.PP\nFor example:\n", command.name,
                                roff(command.operands.shown), roff(command.description),
                                flag_list(command.flags));
  for (const Example& example : command.examples)
    out += fmt::format(".IP\n.nf\n# {}\n{}\n.fi\n", roff(example.meaning), roff(example.line));
  return out;
}

std::string gdrive_list() {
  Terms terms;
  for (const gdrive::Verb& verb : gdrive::verbs())
    terms.emplace_back(fmt::format("stage drive {} {}", verb.words, verb.operands), verb.summary);
  return term_list(terms);
}

std::string exit_code_list() {
  Terms terms;
  for (const auto& [code, meaning] :
       {std::pair{ExitCode::done, "done"},
        {ExitCode::incomplete, "some files failed, conflict or differ, or a warning was asked for"},
        {ExitCode::usage, "bad usage or configuration"},
        {ExitCode::no_link, "could not connect or log in"},
        {ExitCode::guard, "stopped by a guard: a quota, mass deletion, or another run"},
        {ExitCode::interrupted, "interrupted; the same command continues"}})
    terms.emplace_back(std::to_string(static_cast<int>(code)), meaning);
  return term_list(terms);
}

}  // namespace

std::string manual_page(const std::vector<Syntax>& commands,
                        const std::vector<Flag>& common_flags) {
  std::string out =
      fmt::format(".TH STAGE 1 \"\" \"stage " STAGE_VERSION
                  "\"\n.nh\n.ad l\n.SH NAME\nstage \\- {}\n"
                  ".SH SYNOPSIS\n.B stage\nCOMMAND [FLAGS] [OPERANDS]\n.SH DESCRIPTION\n{}\n",
                  kPurpose, roff(kAboutPlaces));
  Terms summaries;
  for (const Syntax& command : commands) summaries.emplace_back(command.name, command.summary);
  out += term_list(summaries) + ".SH FLAGS ON EVERY COMMAND\n" + flag_list(common_flags) +
         ".SH COMMANDS\n";
  for (const Syntax& command : commands) out += command_section(command);
  return out + ".SH GDRIVE COMMANDS\n" + gdrive_list() + ".SH EXIT STATUS\n" + exit_code_list() +
         ".SH FILES\n" +
         term_list(
             {{"~/.config/stage",
               "config.toml, jobs, sites and credentials; XDG_CONFIG_HOME moves it"},
              {"~/.local/state/stage", "ledgers, and the logs of jobs; XDG_STATE_HOME moves it"},
              {".stageignore", "gitignore rules for the source folder that holds it"}}) +
         ".SH SEE ALSO\n.BR ssh_config (5),\nand the recipes and the reference in "
         "share/doc/stage.\n";
}

}  // namespace stage::cli
