#include "cluster/folder_quota.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/plan/modes.hpp"

namespace stage::cluster {

std::vector<QuotaRow> quota_rows_of(const SiteFolder& folder, Millis patience,
                                    const Cancel& cancel) {
  // On this machine we already have a login shell's variables, and a second one would be slow.
  const bool as_login = !folder.transport.capabilities().local;
  const auto inquiry =
      inquire(folder.transport.shell(), folder.site, folder.typed_path, as_login, patience, cancel);
  if (!inquiry) return {};
  const Resolved& root = folder.root;
  const bool is_folder = root.entry && root.entry->kind == Kind::folder;
  const Entry& parent = is_folder ? *root.entry : root.ancestor_entry;
  return rows_for(*inquiry, {.typed_path = folder.typed_path,
                             .real_path = root.path,
                             .is_setgid = (parent.mode & kSetgid) != 0});
}

std::string folder_without_setgid(const SiteFolder& folder, const std::string& path,
                                  const Cancel& cancel) {
  std::vector<Change> looks;
  for (std::string step = join_path(folder.root.path, path); step.size() > 1;
       step = std::string(parent_of(step)))
    looks.push_back(Change::inspect(step));
  looks = std::vector(looks.rbegin(), looks.rend());
  std::vector<std::optional<bool>> setgid(looks.size());
  const auto note = [&setgid](std::size_t index, const Result<Outcome>& seen) {
    if (seen && seen->entry.kind == Kind::folder) setgid[index] = (seen->entry.mode & kSetgid) != 0;
  };
  if (!folder.transport.apply(looks, note, cancel)) return "";
  std::string lost;
  for (std::size_t i = 1; i < looks.size(); ++i) {
    if (setgid[i] == true) lost.clear();
    if (setgid[i] == false && setgid[i - 1] == true) lost = looks[i].path;
  }
  return lost;
}

std::string setgid_advice(const std::string& folder) {
  return fmt::format(
      "{} has lost its setgid bit, so new files there count against your personal group's "
      "quota and not the project's; run chmod g+s on it, and chgrp it if need be",
      printable(folder));
}

std::string space_of(const Use& use) {
  return fmt::format("{} of {}", format_bytes(use.used.value_or(0)),
                     format_bytes(use.limit.value_or(0)));
}

std::string files_of(const Use& use) {
  return fmt::format("{} of {} files", format_count(use.used.value_or(0)),
                     format_count(use.limit.value_or(0)));
}

}  // namespace stage::cluster
