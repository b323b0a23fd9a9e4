#include "cron/table.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace stage::cron {
namespace {

/// Vixie cron and its heirs refuse a longer command, or cut it short.
constexpr std::size_t kLongestCommand = 998;

std::string heading(const std::string& name) {
  return fmt::format("# stage job {} (change it with: stage schedule)", name);
}

bool runs_job(std::string_view line, const std::string& name) {
  // The user may have added a redirection.
  const std::string padded = std::string(trimmed(line)) + ' ';
  return contains(padded, " run " + name + ' ') || contains(padded, " run --if-due " + name + ' ');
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

/// `entry` goes where the job stood, or else at the end.
std::string with_entry(std::string_view table, const std::string& name, std::string entry) {
  const std::vector<std::string_view> lines = split(table, '\n');
  std::string edited;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (trimmed(lines[i]) != heading(name)) {
      edited += std::string(lines[i]) + (i + 1 < lines.size() ? "\n" : "");
      continue;
    }
    std::size_t last = i + 1;
    while (last < lines.size() && contains(lines[last], "#SCRON")) ++last;
    // If the user took our line away, the next one is theirs.
    if (last < lines.size() && runs_job(lines[last], name)) i = last;
    edited += std::exchange(entry, "");
  }
  if (!entry.empty() && !edited.empty() && !edited.ends_with('\n')) edited += '\n';
  return edited + entry;
}

}  // namespace

Result<std::vector<Installation>> TableScheduler::render(const Job& job,
                                                         const std::string& logs) const {
  const std::string command = safe_in_a_table(launch_line(job, launch_words(job)));
  if (command.size() > kLongestCommand) {
    return Error{
        ErrorKind::usage,
        fmt::format("the line for {} would be over {} characters long", tool(), kLongestCommand),
        "keep stage and its configuration under shorter paths"};
  }
  return std::vector<Installation>{
      {"", fmt::format("{}\n{}{} {}\n", heading(job.name), directives(job, logs),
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
  return write_table(with_entry(table, job.name, entry[0].text));
}

Status TableScheduler::remove(const Job& job) const {
  STAGE_ASSIGN(const std::string table, read_table());
  const std::string edited = with_entry(table, job.name, "");
  return edited == table ? Status{} : write_table(edited);
}

Result<std::string> TableScheduler::absence(const Job& job) const {
  STAGE_ASSIGN(const std::string table, read_table());
  std::string fate = "its line is no longer in the " + tool();
  for (const std::string_view line : split(table, '\n')) {
    if (!runs_job(line, job.name)) continue;
    if (!trimmed(line).starts_with('#')) return std::string();
    fate = "its line in the " + tool() + " is commented out";
  }
  return fate;
}

}  // namespace stage::cron
