#include "sync/backup/acquaintance.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sync/state/table.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kWrittenKind = "stage-written";
constexpr std::string_view kBegunAnew = "anew";
constexpr std::string_view kLogin = "login\t";

void remove_notes(const std::string& stem) {
  for (const char* suffix : {".known", ".written", ".loss"}) ::unlink((stem + suffix).c_str());
}

}  // namespace

Acquaintance::Acquaintance(const std::string& state_folder, const Transport& place,
                           const Resolved& root)
    : stem_(join_path(state_folder, Digest::of(place.identity() + ':' + root.path).hex())),
      login_(place.narrow_login()) {
  const auto text = read_file(stem_ + ".written", kKiB);
  const auto lines = split(text ? std::string_view(*text) : "", '\n');
  was_written_ = static_cast<bool>(check_heading(split(lines[0], '\t'), kWrittenKind, 1));
  is_begun_anew_ = was_written_ && lines.size() > 1 && lines[1] == kBegunAnew;
  for (const std::string_view line : lines) {
    if (line.starts_with(kLogin)) login_then_ = line.substr(kLogin.size());
  }
}

Status Acquaintance::refuse_if_hidden(const Resolved& root) const {
  // After a revocation, Google may no longer show an app what it made.
  if (!was_written_ || root.entry || login_.empty() || login_ == login_then_) return {};
  return Error{ErrorKind::guard,
               "the backup " + printable(root.path) +
                   " was made under an earlier login, and this one does not see it",
               "run stage login --full-access to go on with it; if you have removed it, delete " +
                   printable(stem_) + ".written to begin anew"};
}

void Acquaintance::note_written(bool is_begun_anew) {
  if (was_written_ && is_begun_anew_ == is_begun_anew && login_then_ == login_) return;
  login_then_ = login_;
  was_written_ = true;
  is_begun_anew_ = is_begun_anew;
  std::string text = std::string(kWrittenKind) + "\t1\n";
  if (is_begun_anew) text.append(kBegunAnew) += '\n';
  if (!login_.empty()) text.append(kLogin).append(login_) += '\n';
  (void)replace_private_file(stem_ + ".written", text);
}

std::optional<KnownBackup> Acquaintance::known() const {
  auto backup = KnownBackup::read(stem_ + ".known");
  return backup ? std::optional(std::move(*backup)) : std::nullopt;
}

void Acquaintance::remember(KnownBackup backup) const {
  backup.file = stem_ + ".known";
  backup.write();
}

void Acquaintance::refresh(const Standing& standing) const {
  auto backup = known();
  if (!backup) return;
  // The backup itself hears of a run that sent nothing only once an hour.
  const std::int64_t saved_at = std::max(backup->standing.saved_at, standing.saved_at);
  backup->standing = standing;
  backup->standing.saved_at = saved_at;
  backup->write();
}

void Acquaintance::forget() const { remove_notes(stem_); }

Status Acquaintance::forget(const KnownBackup& backup) {
  STAGE_TRY(checked(::unlink(backup.file.c_str())));
  remove_notes(backup.file.substr(0, backup.file.rfind('.')));
  return {};
}

std::string Acquaintance::note_loss(bool stands) const {
  const std::string path = stem_ + ".loss";
  if (!stands) ::unlink(path.c_str());
  return stands && replace_private_file(path, "stage-loss\t1\n") ? path : "";
}

}  // namespace stage::backup
