#include "sync/upkeep/check_turns.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/state/table.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kTurnsKind = "stage-checked";

}  // namespace

CheckTurns::CheckTurns(const std::string& state_folder, const std::string& backup)
    : path_(join_path(state_folder, Digest::of(backup).hex() + ".checked")) {
  const auto text = read_file(path_, kMiB);
  const auto lines = split(text ? std::string_view(*text) : "", '\n');
  if (!check_heading(split(lines[0], '\t'), kTurnsKind, 1)) return;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    if (const Row row = split(lines[i], '\t'); row.size() == 2)
      ranges_.push_back({std::string(row[0]), std::string(row[1])});
  }
}

std::size_t CheckTurns::turn_of(const std::string& key) const {
  const auto range = std::ranges::find_if(
      ranges_, [&key](const Range& one) { return one.after < key && key <= one.last; });
  return range == ranges_.end() ? 0 : range - ranges_.begin() + 1;
}

std::string CheckTurns::highest() const {
  return ranges_.empty() ? "" : std::ranges::max(ranges_, {}, &Range::last).last;
}

void CheckTurns::note_read(const std::string& key) {
  reached_ = key;
  newest_ = std::max(newest_, key);
}

Status CheckTurns::save() const {
  if (reached_.empty()) return {};
  const std::string& key = reached_;
  std::deque<Range> ranges = ranges_;
  const auto to_the_back = [&ranges](Range read) {
    if (read.after >= read.last) return;
    if (!ranges.empty() && ranges.back().last == read.after) {
      ranges.back().last = read.last;
    } else {
      ranges.push_back(std::move(read));
    }
  };
  const std::size_t turn = turn_of(key);
  ranges.erase(ranges.begin(), ranges.begin() + static_cast<std::ptrdiff_t>(turn));
  if (turn > 0 && key < ranges_[turn - 1].last) ranges.push_front({key, ranges_[turn - 1].last});
  to_the_back({highest(), newest_});
  for (std::size_t i = 0; i < turn; ++i)
    to_the_back({ranges_[i].after, i + 1 == turn ? key : ranges_[i].last});

  std::string text = std::string(kTurnsKind) + "\t1\n";
  for (const Range& range : ranges) text += range.after + '\t' + range.last + '\n';
  return replace_private_file(path_, text);
}

}  // namespace stage::backup
