#include "cron/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/machine.hpp"
#include "base/text.hpp"

namespace stage::cron {
namespace {

/// Vixie cron and its heirs refuse a longer command, or cut it short.
constexpr std::size_t kLongestCommand = 998;

std::string heading(const std::string& name) {
  return fmt::format("# stage job {} (change it with: stage schedule)", name);
}

/// Crons differ on what a backslash does before another, and scrontab may not mind a %. Outside
/// quotes, \% comes out right whoever takes the backslash away.
std::string safe_in_a_table(std::string_view shell_text) {
  std::string safe;
  bool quoted = false;
  for (std::size_t i = 0; i < shell_text.size(); ++i) {
    const char c = shell_text[i];
    safe += c == '%' ? "'\\%'" : c == '\\' && quoted ? "\\''" : std::string(1, c);
    if (c == '\\' && !quoted) safe += shell_text[++i];
    quoted ^= c == '\'';
  }
  return safe;
}

/// Other programs have a `run NAME` too. The user may have added a wrapper or a redirection.
bool runs_job(std::string_view line, const Job& job) {
  const std::string padded = std::string(trimmed(line)) + ' ';
  const std::size_t at = std::min(padded.find(" run " + job.name + ' '),
                                  padded.find(" run --if-due " + job.name + ' '));
  if (at == std::string::npos) return false;
  std::string_view program = std::string_view(padded).substr(0, at);
  if (program.ends_with('\'')) program.remove_suffix(1);
  program.remove_prefix(program.find_last_of("/ \t") + 1);
  return program == "stage" ||
         (!job.program.empty() &&
          contains(padded, safe_in_a_table(shell_quoted(job.program)) + " run "));
}

/// As against one that the user wrote to run the job at other times too.
bool is_as_we_write_it(std::string_view line, const Job& job) {
  return !trimmed(line).starts_with('#') &&
         (contains(line, " /usr/bin/env ") ||
          (!job.program.empty() && contains(line, safe_in_a_table(shell_quoted(job.program)))));
}

/// The table's own variables, its SHELL among them, must not change what this means.
std::string command_for(const Job& job) {
  std::vector<std::string> words{"/usr/bin/env"};
  Variables variables = job.launch_environment;
  variables.emplace("HOME", home_folder());
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_STATE_HOME"}) {
    if (!variables.contains(name)) words.insert(words.end(), {"-u", name});
  }
  for (const auto& [name, value] : variables) words.push_back(fmt::format("{}={}", name, value));
  // env would take it for one more variable.
  if (contains(job.program, "=")) words.insert(words.end(), {"/bin/sh", "-c", R"("$0" "$@")"});
  for (std::string& word : launch_words(job)) words.push_back(std::move(word));
  return safe_in_a_table(shell_line(words));
}

/// `entry` goes where the job stood, or else at the end, or above a line that sets a time zone.
std::string with_entry(std::string_view table, const Job& job, const std::string& entry) {
  const std::vector<std::string_view> lines = split(table, '\n');
  std::vector<std::string> kept;
  std::optional<std::size_t> place;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_heading = trimmed(lines[i]) == heading(job.name);
    std::size_t last = is_heading ? i + 1 : i;
    while (last < lines.size() && contains(lines[last], "#SCRON")) ++last;
    // If the user took our line away, the one below the heading is theirs.
    const bool is_ours = last < lines.size() && runs_job(lines[last], job) &&
                         (is_heading || is_as_we_write_it(lines[last], job));
    if (!place && (is_heading || is_ours || trimmed(lines[i]).starts_with("CRON_TZ")))
      place = kept.size();
    if (is_ours) i = last;
    if (!is_heading && !is_ours)
      kept.push_back(std::string(lines[i]) + (i + 1 < lines.size() ? "\n" : ""));
  }
  if (!place && !entry.empty() && !kept.back().empty()) kept.back() += '\n';
  kept.insert(kept.begin() + static_cast<std::ptrdiff_t>(place.value_or(kept.size())), entry);
  return fmt::to_string(fmt::join(kept, ""));
}

}  // namespace

Result<std::vector<Installation>> TableScheduler::render(const Job& job,
                                                         const std::string& logs) const {
  const std::string command = command_for(job);
  if (command.size() > kLongestCommand) {
    return Error{
        ErrorKind::usage,
        fmt::format("the line for {} would be over {} characters long", tool(), kLongestCommand),
        "keep stage and its configuration under shorter paths"};
  }
  STAGE_ASSIGN(const std::string options, directives(job, logs));
  return std::vector<Installation>{{"", fmt::format("{}\n{}{} {}\n", heading(job.name), options,
                                                    calling_times(job).text(), command)}};
}

Result<std::string> TableScheduler::read_table() const {
  STAGE_ASSIGN(const Finished listed, run_tool({{tool(), "-l"}}));
  // Any other failure must not pass for an empty table, which we would then write over.
  if (listed.exit_code != 0 && contains(listed.errors + listed.output, "no crontab for"))
    return std::string();
  return answer_of(tool(), listed);
}

Status TableScheduler::install(const Job& job, const std::string& logs) const {
  STAGE_ASSIGN(const auto entry, render(job, logs));
  STAGE_ASSIGN(const std::string table, read_table());
  return write_table(with_entry(table, job, entry[0].text));
}

Status TableScheduler::remove(const Job& job) const {
  STAGE_ASSIGN(const std::string table, read_table());
  const std::string edited = with_entry(table, job, "");
  return edited == table ? Status{} : write_table(edited);
}

Result<std::string> TableScheduler::absence(const Job& job) const {
  STAGE_ASSIGN(const std::string table, read_table());
  std::string fate = "its line is no longer in the " + tool();
  for (const std::string_view line : split(table, '\n')) {
    if (!runs_job(line, job)) continue;
    if (!trimmed(line).starts_with('#')) return std::string();
    fate = "its line in the " + tool() + " is commented out";
  }
  return fate;
}

}  // namespace stage::cron
