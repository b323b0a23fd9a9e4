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

}  // namespace

Acquaintance::Acquaintance(const std::string& state_folder, const Transport& place,
                           const Resolved& root)
    : stem_(join_path(state_folder, Digest::of(place.identity() + ':' + root.path).hex())) {
  const auto text = read_file(stem_ + ".written", kKiB);
  const auto lines = split(text ? std::string_view(*text) : "", '\n');
  was_written_ = static_cast<bool>(check_heading(split(lines[0], '\t'), kWrittenKind, 1));
  is_begun_anew_ = was_written_ && lines.size() > 1 && lines[1] == kBegunAnew;
}

void Acquaintance::note_written(bool is_begun_anew) {
  if (was_written_ && is_begun_anew_ == is_begun_anew) return;
  was_written_ = true;
  is_begun_anew_ = is_begun_anew;
  std::string text = std::string(kWrittenKind) + "\t1\n";
  if (is_begun_anew) text.append(kBegunAnew) += '\n';
  (void)replace_private_file(stem_ + ".written", text);
}

std::string Acquaintance::note_loss(bool stands) const {
  const std::string path = stem_ + ".loss";
  if (!stands) ::unlink(path.c_str());
  return stands && replace_private_file(path, "stage-loss\t1\n") ? path : "";
}

}  // namespace stage::backup
