#include "cli/commands/backup_status.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/output/columns.hpp"
#include "cli/syntax/help.hpp"

namespace stage::cli {
namespace {

using backup::Visit;

std::string check_in_words(const std::optional<Visit>& check, std::int64_t now) {
  if (!check) return "never";
  return format_age(now - check->time) + " ago" +
         (check->of == Visit::Of::fault  ? ", FAILED"
          : check->of == Visit::Of::read ? ", read"
                                         : "");
}

}  // namespace

std::string format_age(std::int64_t seconds) {
  if (seconds < 2 * kHour)
    return fmt::format("{} min", std::max<std::int64_t>(seconds, 0) / kMinute);
  return seconds < 2 * kDay ? fmt::format("{} h", seconds / kHour)
                            : fmt::format("{} d", seconds / kDay);
}

std::vector<BackupStatus::Trouble> BackupStatus::troubles_of(
    const backup::KnownBackup& backup) const {
  const backup::Standing& standing = backup.standing;
  std::vector<Trouble> troubles;
  if (standing.saved_at == 0) {
    troubles.push_back({"unfinished", "has no finished run; run the backup again"});
  } else if (max_age_ && now_ - standing.saved_at > *max_age_) {
    troubles.push_back(
        {"stale", "is stale: it was last saved " + format_age(now_ - standing.saved_at) + " ago"});
  }
  if (backup.files_failed > 0)
    troubles.push_back({"incomplete", "lacks " + counted(backup.files_failed, "file") +
                                          " that its last run could not save"});
  if (standing.is_damaged || (standing.last_check && standing.last_check->of == Visit::Of::fault))
    troubles.push_back({"damaged", "is damaged; back up again, then run stage check"});
  if (standing.holdings.lost_with_most > 0)
    troubles.push_back({"loss", "keeps " + counted(standing.holdings.lost_with_most, "file") +
                                    " that its source had lost at the last backup; restore and "
                                    "back up again, or prune --meant"});
  return troubles;
}

bool BackupStatus::print(Console& console) const {
  Rows rows{{"Backup", "Age", "Size", "Files", "Lost", "Checked"}};
  for (const auto& [file, place, account, failed, standing] : backups_) {
    rows.push_back(
        {printable(place), standing.saved_at == 0 ? "-" : format_age(now_ - standing.saved_at),
         format_bytes(standing.holdings.bytes), format_count(standing.holdings.files),
         format_count(standing.holdings.lost), check_in_words(standing.last_check, now_)});
  }
  fit_column(rows, 0, 2, Console::room_for_results());
  const std::vector<std::string> lines = in_columns(rows, 2, {1, 2, 3, 4});
  for (std::size_t i = 0; i < lines.size(); ++i)
    console.say(lines[i],
                i > 0 && !troubles_of(backups_[i - 1]).empty() ? Colour::red : Colour::none);
  bool is_well = true;
  for (const backup::KnownBackup& backup : backups_) {
    // It may be on a disk that is unplugged, which is no cause for alarm.
    if (backup.place.starts_with('/') &&
        ::access(join_path(backup.place, backup::kOwnFolder).c_str(), F_OK) != 0)
      console.say(
          printable(backup.place) + " is not there now; if it has gone for good, --forget it",
          Colour::yellow);
    for (const Trouble& trouble : troubles_of(backup)) {
      console.result(wrapped_line(printable(backup.place) + ' ' + trouble.text), Colour::red);
      is_well = false;
    }
  }
  return is_well;
}

void BackupStatus::describe(Json& document) const {
  document.array("backups");
  for (const backup::KnownBackup& backup : backups_) {
    const auto& [source, saved_at, check, is_damaged, holdings] = backup.standing;
    const std::vector<Trouble> troubles = troubles_of(backup);
    Json item;
    item.name("place", backup.place)
        .name("source", source)
        .flag("ok", troubles.empty())
        .integer("last_success", saved_at == 0 ? std::nullopt : std::optional(saved_at))
        .count("files", holdings.files)
        .count("bytes", holdings.bytes)
        .count("files_lost", holdings.lost)
        .integer("last_check", check ? std::optional(check->time) : std::nullopt)
        .flag("read_data", check && check->of == Visit::Of::read)
        .array("problems");
    for (const Trouble& trouble : troubles)
      item.append("problems", Json().text("kind", trouble.kind).text("message", trouble.text));
    document.append("backups", item);
  }
}

}  // namespace stage::cli
