#include "cluster/quota_diagnosis.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "cluster/folder_quota.hpp"
#include "cluster/quotas.hpp"

namespace stage::cluster {

std::string why_no_room(const SiteFolder& folder, const std::string& failed_path,
                        const Cancel& cancel) {
  if (folder.transport.capabilities().reports_quota) return "";
  const Resolved& root = folder.root;
  const auto space = folder.transport.space(
      root.entry && root.entry->kind == Kind::folder ? root.path : root.ancestor, cancel);
  if (space && space->bytes_free < kMiB) return "the whole file system is out of space";
  if (space && space->files_used > 0 && space->files_free == 0)
    return "the whole file system has no room for more files";

  constexpr Millis kPatience = 20s;
  // Reports round their numbers, and what was half written has been removed.
  constexpr double kAsGoodAsFull = 0.95;
  const std::string lacks_setgid = folder_without_setgid(folder, failed_path, cancel);
  for (const QuotaRow& row : quota_rows_of(folder, kPatience, cancel)) {
    if (!lacks_setgid.empty() && row.scope == "group") break;
    if (row.files.share() >= std::max(kAsGoodAsFull, row.bytes.share().value_or(0)))
      return fmt::format(
          "the file count of {} is at its quota, {}; push --pack stores many files as a few",
          label_of(row), files_of(row.files));
    if (row.bytes.share() >= kAsGoodAsFull)
      return fmt::format("the space of {} is at its quota, {}", label_of(row), space_of(row.bytes));
  }
  return lacks_setgid.empty() ? "" : setgid_advice(lacks_setgid);
}

}  // namespace stage::cluster
