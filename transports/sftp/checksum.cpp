#include "transports/sftp/checksum.hpp"

#include <unordered_map>

#include "base/digest.hpp"
#include "base/random.hpp"
#include "base/sum_line.hpp"
#include "transports/sftp/command.hpp"

namespace stage::sftp {
namespace {

constexpr Millis kProbePatience{10'000};
/// Long enough to hash a few hundred gigabytes. After that the files are read back.
constexpr Millis kHashPatience{1'800'000};

}  // namespace

// A restricted host may refuse by echoing the command and exiting 0, so only the right answer to
// a known question counts.
bool has_sha256sum(Session& session, const Cancel& cancel) {
  if (!session.tuning().shell) return false;
  const std::string expected = Sha256::of("stage");
  Command probe(session, "sh -c 'echo; xargs -0 true </dev/null && printf stage | sha256sum'", "");
  const Millis patience = std::min(kProbePatience, session.timeout());
  const auto deadline = Steady::now() + patience;
  bool answered = false;
  while (const auto line = probe.next_line(patience, cancel)) {
    answered |= line->starts_with(expected);
    if (Steady::now() > deadline) break;
  }
  return answered;
}

// Names travel on stdin, ended by NUL, so no shell ever reads one.
Status checksum_files(Session& session, const std::vector<std::string>& paths, Algorithm algorithm,
                      const ChecksumSink& sink, const Cancel& cancel) {
  std::unordered_multimap<std::string_view, std::size_t> unanswered;
  std::string names;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    unanswered.emplace(paths[i], i);
    names += paths[i] + '\0';
  }
  const std::string marker = "stage-" + random_hex(16);
  Command sums(session,
               "sh -c 'echo; echo " + marker + "; exec xargs -0 " + word_for(algorithm) +
                   "sum -- 2>/dev/null'",
               std::move(names));

  bool past_noise = false;
  while (const auto line = sums.next_line(past_noise ? kHashPatience : session.timeout(), cancel)) {
    const auto parsed = past_noise ? parse_sum_line(*line) : std::nullopt;
    past_noise |= *line == marker;
    if (!parsed || parsed->sum.algorithm != algorithm) continue;
    if (const auto asked = unanswered.extract(parsed->path)) sink(asked.mapped(), parsed->sum.hex);
    if (unanswered.empty()) break;
  }
  return cancel.requested() ? cancelled_error() : Status{};
}

}  // namespace stage::sftp
