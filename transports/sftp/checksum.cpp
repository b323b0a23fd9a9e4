// What a shell on the host can tell of files, and SFTP cannot.
#include <unordered_map>

#include "base/digest.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "transports/sftp/lines.hpp"
#include "transports/sftp/session.hpp"

namespace stage::sftp {
namespace {

constexpr std::size_t kSumDigits = 64;
constexpr std::size_t kMostLinkedFiles = 5'000'000;
constexpr Millis kProbePatience{10'000};
/// Long enough to hash a few hundred gigabytes. After that the files are read back.
constexpr Millis kHashPatience{1'800'000};

/// The sum and the name in a line of sha256sum, which marks escaped names with a backslash.
std::optional<std::pair<std::string, std::string>> parse_line(std::string_view line) {
  const bool escaped = line.starts_with('\\');
  if (escaped) line.remove_prefix(1);
  if (line.size() < kSumDigits + 3 || !from_hex(line.substr(0, kSumDigits))) return std::nullopt;
  std::string name;
  for (std::size_t i = kSumDigits + 2; i < line.size(); ++i) {
    if (escaped && line[i] == '\\' && ++i < line.size()) {
      name += line[i] == 'n' ? '\n' : line[i] == 'r' ? '\r' : line[i];
    } else if (i < line.size()) {
      name += line[i];
    }
  }
  return std::pair(std::string(line.substr(0, kSumDigits)), name);
}

}  // namespace

// A restricted host may refuse by echoing the command and exiting 0, so only the right answer to
// a known question counts.
bool SftpTransport::can_checksum(const Cancel& cancel) {
  std::call_once(probed_, [&] {
    if (!tuning_.shell) return;
    Sha256 known;
    known.add("stage");
    const std::string expected = known.finish_hex();
    const auto current = session();
    const auto lines = std::make_shared<Lines>();
    const auto channel = current->run_command(
        "sh -c 'echo; xargs -0 true </dev/null && printf stage | sha256sum'", lines);
    channel->end_input();
    const Millis patience = std::min(kProbePatience, host_->timeout());
    const auto deadline = Steady::now() + patience;
    while (const auto line = lines->next(patience, cancel)) {
      has_sha256sum_ |= line->starts_with(expected);
      if (Steady::now() > deadline) break;
    }
  });
  return has_sha256sum_;
}

// Names travel on stdin, ended by NUL, so no shell ever reads one.
Status SftpTransport::checksum(const std::vector<std::string>& paths, const ChecksumSink& sink,
                               const Cancel& cancel) {
  if (paths.empty() || !can_checksum(cancel)) return {};
  std::unordered_multimap<std::string_view, std::size_t> unanswered;
  std::string names;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    unanswered.emplace(paths[i], i);
    names += paths[i] + '\0';
  }
  const std::string marker = "stage-" + random_hex(16);
  const auto current = session();
  const auto lines = std::make_shared<Lines>();
  const auto channel = current->run_command(
      "sh -c 'echo; echo " + marker + "; exec xargs -0 sha256sum -- 2>/dev/null'", lines);
  channel->send(std::move(names));
  channel->end_input();

  bool past_noise = false;
  while (const auto line = lines->next(past_noise ? kHashPatience : host_->timeout(), cancel)) {
    const auto parsed = past_noise ? parse_line(*line) : std::nullopt;
    past_noise |= *line == marker;
    if (!parsed) continue;
    if (const auto asked = unanswered.extract(parsed->second)) sink(asked.mapped(), parsed->first);
    if (unanswered.empty()) break;
  }
  return cancel.requested() ? cancelled_error() : Status{};
}

Result<std::map<std::string, std::string>> SftpTransport::linked_files(const std::string& folder,
                                                                       const Cancel& cancel) {
  const Error unseen{ErrorKind::failed,
                     "SFTP does not show them, and the host does not run GNU find"};
  if (!tuning_.shell) return unseen;
  const auto current = session();
  const auto lines = std::make_shared<Lines>('\0');
  const auto channel = current->run_command("sh -c " + shell_quoted(launcher(false)), lines);
  channel->send("printf '\\0'; find " + shell_quoted(folder) +
                " -maxdepth 0 -printf 'works\\0' && find " + shell_quoted(folder) +
                " -type f -links +1 -printf '%D:%i %p\\0'");
  channel->end_input();
  std::map<std::string, std::string> inodes;
  bool works = false;
  while (const auto line = lines->next(works ? kHashPatience : host_->timeout(), cancel)) {
    const std::size_t space = line->find(' ');
    if (works && space != std::string::npos)
      inodes.emplace(line->substr(space + 1), line->substr(0, space));
    works |= *line == "works";
    if (inodes.size() > kMostLinkedFiles)
      return Error{ErrorKind::failed, "there are over " + format_count(kMostLinkedFiles)};
  }
  if (cancel.requested()) return cancelled_error();
  return works ? Result(std::move(inodes)) : unseen;
}

}  // namespace stage::sftp
