#include "transports/transport.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "transports/channel.hpp"

namespace stage {

void sort_listing(Listing& listing) {
  std::sort(listing.begin(), listing.end(),
            [](const Entry& a, const Entry& b) { return a.name < b.name; });
  listing.erase(std::unique(listing.begin(), listing.end(),
                            [](const Entry& a, const Entry& b) { return a.name == b.name; }),
                listing.end());
}

const Entry* find_entry(const Listing& listing, std::string_view name) {
  const auto found =
      std::lower_bound(listing.begin(), listing.end(), name,
                       [](const Entry& entry, std::string_view key) { return entry.name < key; });
  return found != listing.end() && found->name == name ? &*found : nullptr;
}

std::optional<Stamp> WriteTarget::replaced_stamp() const {
  if (!replaces || replaces->path() != path || !replaces->seen()) return std::nullopt;
  return replaces->seen()->stamp;
}

Result<std::set<std::string>> Transport::open_for_writing(const Cancel& cancel) {
  // A descriptor's link has the mode that it was opened with. The first NUL ends any greeting.
  const std::string script =
      R"(printf '\0'; printf '%s\0' /proc/[0-9]*/fd | xargs -0 sh -c 'find "$@" -maxdepth 1 -type l )"
      R"(-perm -u+w -lname "/*" -printf "%l\0"' sh 2>/dev/null | sort -zu)";
  if (shell() == nullptr) return std::set<std::string>();
  const auto output = shell()->run(script, /*as_login=*/false, 30s, cancel);
  if (ends_the_run(output)) return output.error();
  if (!output) return std::set<std::string>();
  const auto paths = split(*output, '\0');
  return std::set<std::string>(paths.begin() + 1, paths.end());
}

std::uint64_t Piece::length() const {
  std::uint64_t bytes = data.size();
  for (const Borrowed& part : borrowed) bytes += part.length;
  return bytes;
}

Error changed_while_read() {
  return {ErrorKind::changed, "it changed while it was read", "rerun when it is not being written"};
}

Error changed_since_scan() {
  return {ErrorKind::changed, "it changed at the destination during this run",
          "rerun to compare it again"};
}

Error no_longer_a_file() { return {ErrorKind::failed, "it is no longer a plain file", "rerun"}; }

Error base_unusable() {
  return {ErrorKind::damaged, "it could not be copied from a file that is there", "rerun"};
}

Error not_a_folder() {
  return {ErrorKind::failed, "something that is not a folder has its name", "move that away"};
}

}  // namespace stage
