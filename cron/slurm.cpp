#include "cron/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cron/scheduler.hpp"

namespace stage::cron {
namespace {

constexpr std::int64_t kUsualTimeLimit = 3 * kHour;
/// For stopping cleanly and notifying, after --max-time.
constexpr std::int64_t kTimeToStop = 5 * kMinute;

constexpr const char* kUsualMemory = "--mem=2G";

std::string unquoted(std::string_view value) {
  const bool quoted =
      value.size() >= 2 && value.front() == value.back() && contains("'\"", value.substr(0, 1));
  return std::string(quoted ? value.substr(1, value.size() - 2) : value);
}

}  // namespace

Result<std::vector<std::string>> sbatch_words(const std::vector<std::string>& typed) {
  std::vector<std::string> words;
  for (const std::string& options : typed) {
    if (printable(options) != options)
      return Error{ErrorKind::usage, "--sbatch cannot take " + printable(options)};
    for (std::string_view rest = trimmed(options); !rest.empty();) {
      const std::string_view option = trimmed(rest.substr(0, rest.find(" -")));
      rest = trimmed(rest.substr(option.size()));
      const std::size_t end = std::min(option.find_first_of("= "), option.size());
      const std::string name =
          (option.starts_with('-') ? "" : "--") + std::string(option.substr(0, end));
      const std::string value = unquoted(trimmed(option.substr(std::min(end + 1, option.size()))));
      const bool is_long = name.starts_with("--");
      words.push_back(is_long && !value.empty() ? fmt::format("{}={}", name, value) : name);
      if (!is_long && !value.empty()) words.push_back(value);
      for (const std::string_view ours :
           {"--job-name", "-J", "--begin", "-b", "--dependency", "-d", "--array", "-a", "--wrap"}) {
        if (name == ours || name.substr(0, 2) == ours)
          return Error{ErrorKind::usage,
                       "--sbatch cannot take " + name + ", which stage sets itself"};
      }
    }
  }
  return words;
}

std::string slurm_output(const std::string& folder, const std::string& name) {
  // A backslash anywhere turns Slurm's patterns off.
  return "--output=" + join_path(contains(folder, "\\") ? replaced(folder, '\\', "\\\\")
                                                        : replaced(folder, '%', "%%"),
                                 name);
}

std::vector<std::string> slurm_memory(const std::vector<std::string>& users_options) {
  const auto is_about_memory = [](const std::string& word) {
    return word.starts_with("--mem") && !word.starts_with("--mem-bind");
  };
  if (std::ranges::any_of(users_options, is_about_memory)) return {};
  return {kUsualMemory};
}

std::vector<std::string> slurm_options(const Job& job, const std::string& logs) {
  const std::int64_t limit = job.max_time > 0 ? job.max_time + kTimeToStop : kUsualTimeLimit;
  std::vector<std::string> options{
      "--job-name=stage-" + job.name, fmt::format("--time={}", limit / kMinute),
      slurm_output(logs, job.name + ".out"), "--open-mode=append", "--mail-type=FAIL"};
  if (job.asks_for_memory) std::ranges::move(slurm_memory(job.sbatch), std::back_inserter(options));
  options.insert(options.end(), job.sbatch.begin(), job.sbatch.end());
  return options;
}

std::string Batch::shown() const {
  return fmt::format("sbatch {} <<'END'\n#!/bin/sh\n{}\nEND\n", shell_line(options), commands);
}

Result<std::string> Batch::submit() const {
  Program sbatch{
      .words = {"sbatch", "--parsable"}, .environment = environment, .bare = !environment.empty()};
  sbatch.words.insert(sbatch.words.end(), options.begin(), options.end());
  const auto answer = ask_tool(sbatch, "#!/bin/sh\n" + commands + '\n');
  // Some sites give out whole nodes, and refuse any request for memory.
  if (Batch plain = *this; !answer && contains(lowercase(answer.error().message), "mem") &&
                           std::erase(plain.options, kUsualMemory) > 0)
    return plain.submit();
  if (!answer) {
    return Error{ErrorKind::usage, answer.error().message,
                 answer.is(ErrorKind::not_found)
                     ? "run this on the cluster"
                     : "pass what it needs, as --sbatch '--account=NAME'"};
  }
  // Sites' plugins print before it, and a federation adds ";cluster".
  const std::string_view id = split(split(trimmed(*answer), '\n').back(), ';')[0];
  if (parse_integer<std::uint64_t>(id)) return std::string(id);
  return Error{ErrorKind::failed, "sbatch gave no job id, but " + printable(trimmed(*answer))};
}

}  // namespace stage::cron
