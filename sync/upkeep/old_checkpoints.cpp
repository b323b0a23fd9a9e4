#include "sync/upkeep/old_checkpoints.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "sync/fates/series.hpp"

namespace stage::backup {
namespace {

struct RetiredMember {
  Version last;
  bool is_rotated = false;
  bool is_whole = true;
  Time time;

  void add_file(const History& history, const Version& file) {
    is_rotated |= file.fate == Fate::rotated;
    is_whole &= !stand_in_for(history, file).is_cut();
    time = std::max(time, file.time_of_content());
  }
};

std::deque<RetiredMember> retired_members(const Catalog& catalog, const FateRules& rules) {
  std::deque<RetiredMember> members;
  std::vector<RetiredMember*> folders_above;
  for (const History& history : catalog.histories()) {
    while (!folders_above.empty() && !is_within(history[0].path, folders_above.back()->last.path))
      folders_above.pop_back();
    for (const Version& gone : history) {
      if (!gone.is_retired() || gone.is_dropped()) continue;
      const auto went_with_it = [&gone](const auto* it) { return it->last.last == gone.last; };
      if (const auto folder = std::ranges::find_if(folders_above, went_with_it);
          folder != folders_above.end()) {
        if (gone.is_file()) (*folder)->add_file(history, gone);
      } else if (gone.kind == Kind::folder && is_a_checkpoint(gone, rules)) {
        folders_above.push_back(&members.emplace_back(RetiredMember{gone}));
      } else if (gone.is_file() && gone.fate == Fate::rotated) {
        members.emplace_back(RetiredMember{gone, true, gone.stamp.size > 0})
            .add_file(history, gone);
      }
    }
  }
  return members;
}

}  // namespace

OldCheckpoints::OldCheckpoints(const Catalog& catalog, const FateRules& rules,
                               std::size_t kept_of_each) {
  std::deque<RetiredMember> members = retired_members(catalog, rules);
  std::ranges::sort(members, std::greater(), [](const RetiredMember& member) {
    return recency_key(member.time, member.last.path);
  });
  std::map<std::string, std::size_t> newer;
  for (const RetiredMember& member : members) {
    const bool was_finished = member.is_whole && !has_a_passing_name(name_of(member.last.path));
    if (member.is_rotated && (!was_finished || newer[series_of(member.last)]++ >= kept_of_each))
      members_.emplace(member.last.path, member.last.last);
  }
}

bool OldCheckpoints::covers(const History& history, const Version& version) const {
  if (members_.empty()) return false;
  const auto end = std::find_if(history.begin() + (&version - history.data()), history.end(),
                                [](const Version& later) { return !later.is_replaced(); });
  if (end == history.end() || !end->is_retired()) return false;
  for (std::string_view path = version.path; !path.empty(); path = parent_of(path)) {
    if (members_.contains({std::string(path), end->last})) return true;
  }
  return false;
}

}  // namespace stage::backup
