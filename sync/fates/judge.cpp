#include "sync/fates/judge.hpp"

#include "base/paths.hpp"
#include "sync/fates/moves.hpp"
#include "sync/fates/packings.hpp"
#include "sync/fates/rotation.hpp"

namespace stage::backup {
namespace {

/// A folder shares the fate of what was retired from it. It still comes back around anything lost.
class FolderFates {
public:
  void add(Departure next) {
    close_those_outside(&next.version.path);
    if (next.version.is_retired()) {
      for (Version& folder : open_) folder.fate = next.version.fate;
    }
    if (next.version.kind == Kind::folder) return open_.push_back(std::move(next.version));
    all_.add(next.version.key(), next);
  }

  Spool<Departure> finish() {
    close_those_outside(nullptr);
    return all_.finish();
  }

private:
  void close_those_outside(const std::string* path) {
    for (; !open_.empty() && (path == nullptr || !is_within(*path, open_.back().path));
         open_.pop_back())
      all_.add(open_.back().key(), {open_.back()});
  }

  std::vector<Version> open_;
  Sorter<Departure> all_;
};

}  // namespace

Result<Spool<Departure>> judge_departures(const std::function<Cursor<Shift>()>& shifts,
                                          const FateRules& rules, const Sides& sides) {
  const Spool<Departure> departures = find_moves(shifts());
  Rotation rotation(rules);
  Withdrawals withdrawals(rules, sides);
  for (const Departure& gone : departures.read()) {
    rotation.note(gone.version);
    if (!gone.moved_to) withdrawals.note(gone.version);
  }
  Packings packings(sides);
  if (!departures.empty()) {
    for (const Shift& shift : shifts()) {
      rotation.see(shift);
      withdrawals.see(shift);
      packings.see(shift);
    }
  }
  STAGE_TRY(packings.conclude());
  rotation.conclude();

  FolderFates judged;
  for (Departure& gone : departures.read()) {
    if (!gone.moved_to && (gone.moved_to = packings.holder_of(gone.version)))
      gone.version.fate = Fate::moved;
    if (!gone.moved_to && gone.version.fate != Fate::meant) {
      STAGE_ASSIGN(const bool is_withdrawn, withdrawals.explains(gone.version));
      if (is_withdrawn) gone.version.fate = Fate::withdrawn;
      if (rotation.explains(gone.version)) gone.version.fate = Fate::rotated;
    }
    judged.add(std::move(gone));
  }
  return judged.finish();
}

}  // namespace stage::backup
