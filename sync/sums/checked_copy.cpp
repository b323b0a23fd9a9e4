#include "sync/sums/checked_copy.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

Result<CheckedCopy::Side> CheckedCopy::list_side(Transport& place, Resolved Mapping::*side,
                                                 bool is_packed) const {
  std::vector<std::string> paths;
  paths.reserve(request_.mappings.size());
  for (const Mapping& mapping : request_.mappings) paths.push_back((mapping.*side).path);
  STAGE_ASSIGN(const auto roots, place.resolve(paths, cancel_));
  Side all{{.place = place,
            .excluded = request_.options.filter.flags,
            .bytes_per_second = request_.options.bytes_per_second}};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!roots[i] || !roots[i]->entry) continue;
    const Mapping& mapping = request_.mappings[i];
    all.files.root = *roots[i];
    all.files.name = name_of(mapping.source.path);
    if (is_packed)
      all.files.container = {Container::Form::shards, paths[i], "", printable(paths[i])};
    // The copy itself names what cannot be listed.
    Observer silent;
    STAGE_ASSIGN(const auto files, all.files.list(silent, cancel_));
    for (backup::ArchivedItem& file : files.read()) {
      file.item.path = join_path(mapping.label, file.item.path);
      all.listed.add(file);
    }
    if (!mapping.label.empty()) all.files.root.path = parent_of(paths[i]);
  }
  return all;
}

Status CheckedCopy::match(const SumList& list) {
  observer_.on_phase(Phase::scanning, 0, 0);
  STAGE_ASSIGN(const Side source,
               list_side(request_.source, &Mapping::source, request_.options.unpack));
  source_ = at_hand(source.files, source.listed);
  source_.are_picked |= !request_.mappings[0].label.empty();
  STAGE_ASSIGN(expected_, sums_for(list, source.files, source_, observer_));
  const auto is_unlisted = [&](const backup::Item& item) {
    const std::string path = source.files.name_for(item.path);
    return item.is_file() && !expected_.contains(path) && list.should_have(path);
  };
  std::uint64_t unlisted = 0;
  for (const backup::ArchivedItem& file : source.listed.read())
    unlisted += is_unlisted(file.item) ? 1 : 0;
  if (unlisted > 0)
    observer_.on_note(fmt::format("the source has {} that the list lacks, and cannot vouch for",
                                  counted(unlisted, "file")));
  return {};
}

std::optional<Algorithm> CheckedCopy::algorithm_for(const std::string& path) const {
  const Sum* sum = find_named(expected_, path);
  return sum == nullptr ? std::nullopt : std::optional(sum->algorithm);
}

Status CheckedCopy::admit(const std::string& path, const std::string& hex) {
  const Sum& sum = expected_.at(path);
  const std::lock_guard lock(mutex_);
  judged_.insert(Digest::of(path));
  if (hex == sum.hex) return {};
  return wrong_sum(sum).with_hint("it may be cut or damaged, so it was not copied");
}

Status CheckedCopy::check_the_rest() {
  std::erase_if(expected_,
                [this](const auto& line) { return judged_.contains(Digest::of(line.first)); });
  if (expected_.empty()) return {};
  STAGE_ASSIGN(const Side copy,
               list_side(request_.destination, &Mapping::destination, request_.options.pack));
  FilesAtHand there = at_hand(copy.files, copy.listed);
  // One that only the source has was left out on purpose, or has been named as a failure.
  for (const auto& [path, sum] : expected_) {
    if (!there.paths.contains(Digest::of(path)) && !source_.paths.contains(Digest::of(path)))
      observer_.on_problem(only_in_the_list(path));
  }
  STAGE_TRY(compare_with(expected_, copy.files, copy.listed, observer_, cancel_));
  return {};
}

}  // namespace stage
