#include "sync/fates/series.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/lists/lists.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kNumerals = "0123456789";

/// Puts what `replace` gives in the place of each number.
std::string with_numbers(std::string_view text, std::string (*replace)(std::string_view)) {
  std::string result;
  while (!text.empty()) {
    const std::string_view words = text.substr(0, text.find_first_of(kNumerals));
    text.remove_prefix(words.size());
    const std::string_view number = text.substr(0, text.find_first_not_of(kNumerals));
    text.remove_prefix(number.size());
    result += words;
    if (!number.empty()) result += replace(number);
  }
  return result;
}

std::string without_numbers(std::string_view text) {
  return with_numbers(text, [](std::string_view) { return std::string("0"); });
}

}  // namespace

std::string series_of(const Item& item) {
  return join_path(parent_of(item.path), without_numbers(name_of(item.path))) +
         (item.kind == Kind::folder ? "/" : "");
}

bool is_a_checkpoint(const Item& item, const FateRules& rules) {
  if (item.kind == Kind::link ||
      name_of(item.path).find_first_of(kNumerals) == std::string_view::npos)
    return false;
  const std::string path = lowercase(item.path);
  const bool is_folder = item.kind == Kind::folder;
  const auto by_the_user = rules.checkpoints.excludes(path, is_folder);
  return by_the_user ? *by_the_user : lists::checkpoints().excludes(path, is_folder) == true;
}

bool has_a_passing_name(std::string_view path) {
  return contains(lowercase(path), "tmp") || path.ends_with(".part") || path.ends_with(".temp");
}

std::string progress_of(const Item& checkpoint) {
  const std::string_view name = name_of(checkpoint.path);
  return contains(without_numbers(name), "0.0") ? "" : recency_key({}, name);
}

std::string recency_key(Time time, std::string_view path) {
  constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
  return number_key(static_cast<std::uint64_t>(time.seconds) ^ kSignBit, time.nanos) +
         with_numbers(path, [](std::string_view number) {
           number.remove_prefix(std::min(number.find_first_not_of('0'), number.size()));
           return '0' + number_key(number.size()).append(number);
         });
}

void FolderContents::add(std::string_view folder, const Version& file) {
  time_ = empty() ? file.time_of_content() : std::max(time_, file.time_of_content());
  has_a_cut_file_ |= file.is_cut();
  Count& count = counts_[Digest::of(without_numbers(path_below(folder, file.path)))];
  ++count.all;
  count.last_name = path_below(folder, file.path);
  count.with_content += file.stamp.size > 0 ? 1 : 0;
  count.known_whole += file.wholeness == Wholeness::whole ? 1 : 0;
}

bool FolderContents::has_all_of(const std::pair<const Digest, Count>& theirs) const {
  const auto ours = counts_.find(theirs.first);
  return ours != counts_.end() && ours->second.all >= theirs.second.all &&
         ours->second.with_content >= theirs.second.known_whole;
}

bool FolderContents::is_whole_after(const FolderContents* predecessor) const {
  const auto is_here = [this](const auto& theirs) { return has_all_of(theirs); };
  return !empty() && !has_a_cut_file_ &&
         (predecessor == nullptr || std::ranges::all_of(predecessor->counts_, is_here));
}

std::optional<std::string> FolderContents::first_lacking_of(
    const FolderContents& predecessor) const {
  const auto is_there = [&](const auto& ours) { return predecessor.counts_.contains(ours.first); };
  if (!std::ranges::all_of(counts_, is_there)) return std::nullopt;
  for (const auto& theirs : predecessor.counts_) {
    if (!has_all_of(theirs)) return theirs.second.last_name;
  }
  return std::nullopt;
}

}  // namespace stage::backup
