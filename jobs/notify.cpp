#include "jobs/notify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/backoff.hpp"
#include "base/exit_code.hpp"
#include "base/json.hpp"
#include "base/machine.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "transports/http/client.hpp"

namespace stage::jobs {
namespace {

constexpr Millis kUrlPatience{10'000};
constexpr Millis kCommandPatience{60'000};
constexpr int kUrlTries = 3;
constexpr Millis kLongestUrlDelay{20'000};
constexpr std::size_t kShortestSecret = 4;
constexpr Backoff kUrlDelays{.first = 500ms, .longest = 1s};

std::string host_of_url(const std::string& url) {
  const std::size_t start = url.find("//") + 2;
  const std::string authority = url.substr(start, url.find_first_of("/?#", start) - start);
  return lowercase(authority.substr(authority.rfind('@') + 1));
}

/// As "htps://host/..." or "https:/host/...", which would be taken for a program.
bool starts_like_a_url(std::string_view target) {
  static const std::regex kStart(R"(^['"<]?\w+(:/|//))");
  return std::regex_search(std::string(target.substr(0, 20)), kStart);
}

const char* verb_for(const Notice& notice) {
  if (notice.event == "success") return "succeeded";
  if (notice.event == "warning") return "warns";
  return notice.exit_code == static_cast<int>(ExitCode::interrupted) ? "stopped" : "failed";
}

std::string sentence_of(const Notice& notice) {
  return fmt::format("stage job {} on {} {}: {}", notice.job, printable(host_name()),
                     verb_for(notice), notice.message);
}

Status call_url(const std::string& url, const Notice& notice) {
  const bool is_slack = host_of_url(url) == "hooks.slack.com";
  std::string body = sentence_of(notice);
  if (is_slack)
    body = Json()
               .text("/text",
                     replaced(replaced(replaced(body, '&', "&amp;"), '<', "&lt;"), '>', "&gt;"))
               .compact();
  const http::Request request{
      .method = "POST",
      .url = url,
      .headers = {is_slack ? "Content-Type: application/json"
                           : "Content-Type: text/plain; charset=utf-8",
                  fmt::format("Title: stage job {}: {}", notice.job, notice.event)},
      .body = body,
      .is_the_users = true};
  http::Client http(kUrlPatience);
  // It is sent even when the run has been told to stop.
  const Cancel never;
  for (int tries = 1;; ++tries) {
    const http::Response response = http.send(request, never);
    // It has arrived, even if the answer does not end.
    if (response.status / 100 == 2) return {};
    if (tries == kUrlTries || (!response.broken && response.status < 500 && response.status != 429))
      return response.broken.value_or(
          Error{ErrorKind::failed, fmt::format("it answers {}", response.status)});
    const Millis asked =
        1s * parse_integer<std::uint16_t>(response.header("retry-after")).value_or(0);
    never.sleep_until(Steady::now() +
                      std::clamp(asked, kUrlDelays.delay(tries - 1), kLongestUrlDelay));
  }
}

/// A program may repeat its arguments in an error.
std::string without_words_of(const std::string& command, std::string said) {
  std::string words(trimmed(command).substr(program_of(command).size()));
  for (char& c : words) c = is_one_word({&c, 1}) ? c : ' ';
  for (const std::string_view word : split(words, ' ')) {
    for (std::size_t at = 0;
         word.size() >= kShortestSecret && (at = said.find(word, at)) != std::string::npos;)
      said.replace(at, word.size(), "...");
  }
  return said;
}

Status call_command(const std::string& command, const Notice& notice) {
  const Program shell{.words = {"/bin/sh", "-c", command},
                      .environment = {"STAGE_JOB=" + notice.job, "STAGE_EVENT=" + notice.event,
                                      "STAGE_MESSAGE=" + sentence_of(notice),
                                      fmt::format("STAGE_EXIT_CODE={}", notice.exit_code)},
                      .without_terminal = true,
                      .piped_input = sentence_of(notice) + '\n'};
  std::string said;
  const auto deadline = Steady::now() + kCommandPatience;
  const auto keep_last = [&](std::string_view line, Stream) {
    said = ": " + printable(without_words_of(command, std::string(line)).substr(0, 300));
  };
  const auto is_late = [&] { return Steady::now() > deadline; };
  STAGE_ASSIGN(const int code, supervise(shell, {.on_line = keep_last, .should_stop = is_late}));
  if (code == 0) return {};
  return Error{ErrorKind::failed, Steady::now() > deadline
                                      ? "it took over a minute"
                                      : fmt::format("it exits with {}{}", code, said)};
}

}  // namespace

bool is_url(const std::string& target) {
  const std::string lower = lowercase(target);
  return lower.starts_with("http://") || lower.starts_with("https://");
}

std::string program_of(const std::string& command) {
  const std::string_view first = split(trimmed(command), ' ')[0];
  const bool is_plain =
      !contains(first, "=") && shell_quoted(first) == first && !starts_like_a_url(first);
  return is_plain ? std::string(first) : "";
}

Status notify(const std::string& target, const Notice& notice) {
  const Status sent = is_url(target) ? call_url(target, notice) : call_command(target, notice);
  return sent ? Status{}
              : sent.error().within(fmt::format("its {} '{}' failed",
                                                notice.event == "success" ? "heartbeat" : "notice",
                                                shown_target(target)));
}

Status check_notify_target(const std::string& target) {
  if (trimmed(target).empty())
    return usage_error("--notify and --heartbeat take a URL or a command");
  if (is_url(target) &&
      (host_of_url(target).empty() || target.find_first_of(" \t\r\n") != std::string::npos))
    return usage_error(shown_target(target) + " is not a URL", "write a space in one as %20");
  if (!is_url(target) && starts_like_a_url(target))
    return usage_error("--notify or --heartbeat has a mistyped URL", "start it with https://");
  // "ntfy.sh/topic" would be taken for a program.
  const std::string_view first = split(target, '/')[0];
  if (!is_url(target) && contains(target, "/") && !contains(target, " ") &&
      first.find('.', 1) != std::string::npos && first != ".." &&
      open_file(target, 0).is(ErrorKind::not_found))
    return usage_error(printable(first) + "/... is neither a URL nor a program",
                       "a URL starts with https://");
  return {};
}

std::string shown_target(const std::string& target) {
  if (is_url(target))
    return printable(target.substr(0, target.find("//") + 2) + host_of_url(target) + "/...");
  const std::string program = program_of(target);
  return printable(program == trimmed(target) ? program : std::string(trimmed(program + " ...")));
}

}  // namespace stage::jobs
