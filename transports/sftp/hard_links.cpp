#include "transports/sftp/hard_links.hpp"

#include "base/text.hpp"
#include "transports/sftp/command.hpp"

namespace stage::sftp {
namespace {

constexpr std::size_t kMostLinkedFiles = 5'000'000;
/// A large tree may hold no linked file for a long stretch.
constexpr Millis kSearchPatience = 30min;

}  // namespace

Result<std::map<std::string, std::string>> find_linked_files(Session& session,
                                                             const std::string& folder,
                                                             const Cancel& cancel) {
  const Error unseen{ErrorKind::failed,
                     "SFTP does not show them, and GNU find could not be run on the host"};
  if (!session.tuning().shell) return unseen;
  Command find(session, "sh -c " + shell_quoted(Shell::launcher(/*as_login=*/false)),
               "printf '\\0'; find " + shell_quoted(folder) +
                   " -maxdepth 0 -printf 'works\\0' && find " + shell_quoted(folder) +
                   " -type f -links +1 -printf '%D:%i %p\\0'");
  std::map<std::string, std::string> inodes;
  bool works = false;
  while (const auto line =
             find.next_line(works ? kSearchPatience : session.timeout(), cancel, '\0')) {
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
