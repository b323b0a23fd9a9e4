#include "cli/commands/usage_advice.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands/place_notes.hpp"
#include "cli/output/summary.hpp"

namespace stage::cli {
namespace {

constexpr std::int64_t kIdleAfter = 7 * kDay;

std::string stage_line(std::vector<std::string> words, std::initializer_list<Place> places) {
  words.insert(words.begin(), "stage");
  for (const Place& place : places) words.push_back(as_operand(place));
  return shell_line(words);
}

std::optional<Advice> advice_for(const Remedy& remedy, const OpenFolder& top,
                                 const BackupsOfAFolder& backups) {
  const Weight& folder = *remedy.folder;
  const Place place = top.place.inside(folder.path);
  const std::string amount = files_and_bytes(folder.all.files, folder.all.bytes);
  const std::string what = folder.remakeable == nullptr ? "" : folder.remakeable->what;
  if (remedy.what == Remedy::What::remove)
    return Advice{fmt::format("To free {} of {}:", amount, what),
                  stage_line({"rm", "-r"}, {place})};
  if (remedy.what == Remedy::What::pack) {
    Place beside = place;
    beside.path = place.name().empty()
                      ? join_path(parent_of(top.root.path), "packed/")
                      : join_path(parent_of(place.without_trailing_slash().path), "packed/");
    return Advice{
        fmt::format("To turn {} into a few, if you can do without {} for now:",
                    counted(folder.all.files, "file"), what.empty() ? "them" : "it"),
        stage_line({"push", "--pack", "--move"},
                   {place.name().empty() ? Place{place.host, place.prefix, top.root.path} : place,
                    beside})};
  }
  const Place* backup = backups.backup_of(join_path(top.root.path, folder.path));
  if (backup == nullptr) return std::nullopt;
  return Advice{"To free " + amount + ", saved and unchanged for a week:",
                stage_line({"rm", "-r", "--saved-in"}, {*backup, place})};
}

}  // namespace

std::vector<Advice> advice_for_folder(const Usage& usage, Heavy by, const OpenFolder& folder,
                                      const BackupsOfAFolder& backups) {
  std::vector<Advice> all;
  if (const Amount& at_risk = usage.root().of(Share::expiring_unsaved); at_risk.files > 0) {
    std::vector<std::string> words{"expiring"};
    if (const Place* backup = backups.backup_of(folder.root.path))
      words.insert(words.end(), {"--backup", as_operand(*backup)});
    all.push_back({"The purge will soon take " + files_and_bytes(at_risk.files, at_risk.bytes) +
                       (backups.places.empty() ? ":" : " in no backup:"),
                   stage_line(words, {folder.place})});
  }
  const auto remedy = best_remedy(usage, by, wall_clock().seconds - kIdleAfter);
  if (const auto advice = remedy ? advice_for(*remedy, folder, backups) : std::nullopt)
    all.push_back(*advice);
  return all;
}

std::vector<Advice> advice_for_backup(const BackupUsage& room, const Place& backup) {
  const Weight& all = room.usage.root();
  const std::uint64_t older = all.of(Share::older).bytes;
  const std::uint64_t gone = all.of(Share::retired).bytes + all.of(Share::lost).bytes;
  const auto advice = [&backup](std::uint64_t bytes, const char* what,
                                std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"prune", "-n"});
    return Advice{fmt::format("To see how much of the {} {} would go:", format_bytes(bytes), what),
                  stage_line(std::move(flags), {backup})};
  };
  std::vector<Advice> lines;
  if (older > 0) lines.push_back(advice(older, "of older versions", {"--keep-last", "1"}));
  if (gone > 0)
    lines.push_back({"The " + format_bytes(gone) +
                         " that is lost or retired may be the only copy. To see what of it went "
                         "over 30 days ago:",
                     stage_line({"prune", "-n", "--forget-gone", "30d"}, {backup})});
  if (lines.empty() && room.unneeded_bytes > 0)
    lines.push_back(advice(room.unneeded_bytes, "that nothing needs", {}));
  return lines;
}

}  // namespace stage::cli
