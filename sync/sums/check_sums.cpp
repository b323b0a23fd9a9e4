#include "sync/sums/check_sums.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {

using backup::ArchivedItem;

Error wrong_sum(const Sum& listed) {
  return {ErrorKind::failed,
          fmt::format("its {} sum is not the one in the list", word_for(listed.algorithm)), "",
          Reason::wrong_sum};
}

Problem only_in_the_list(std::string path) {
  return {Problem::What::missing, std::move(path), {ErrorKind::not_found, "only the list has it"}};
}

FilesAtHand at_hand(const SummedFiles& files, const Spool<ArchivedItem>& listed) {
  FilesAtHand found;
  for (const ArchivedItem& file : listed.read()) {
    found.are_picked = file.item.path.empty();
    found.paths.insert(Digest::of(files.name_for(file.item.path)));
  }
  found.folder = name_of(found.are_picked ? parent_of(files.root.path) : files.root.path);
  return found;
}

Result<ByName<Sum>> sums_for(const SumList& list, const SummedFiles& files, FilesAtHand& found,
                             Observer& observer) {
  STAGE_ASSIGN(ExpectedSums expected, match_paths(list, found));
  if (expected.elsewhere > 0 && !found.are_picked)
    observer.on_note(fmt::format("the list also has {} outside {}, unchecked",
                                 counted(expected.elsewhere, "file"), printable(found.folder)));
  std::erase_if(expected.by_path,
                [&](const auto& line) { return files.excluded.covers(line.first, false); });
  return std::move(expected.by_path);
}

Result<std::uint64_t> compare_with(const ByName<Sum>& expected, const SummedFiles& files,
                                   const Spool<ArchivedItem>& listed, Observer& observer,
                                   const Cancel& cancel) {
  std::uint64_t right = 0;
  const auto wanted = [&](const backup::Item& item) {
    const Sum* sum = find_named(expected, files.name_for(item.path));
    return sum == nullptr ? std::nullopt : std::optional(sum->algorithm);
  };
  const auto judge = [&](const backup::Item& item, const std::string& hex) {
    const Sum& sum = expected.at(files.name_for(item.path));
    right += hex == sum.hex ? 1 : 0;
    if (hex != sum.hex)
      observer.on_problem({Problem::What::differs, files.name_for(item.path), wrong_sum(sum)});
  };
  STAGE_TRY(files.take_sums(listed, wanted, judge, observer, cancel));
  return right;
}

Status check_sums(const SumList& list, const SummedFiles& files, Observer& observer,
                  const Cancel& cancel) {
  STAGE_ASSIGN(const auto listed, files.list(observer, cancel));
  FilesAtHand found = at_hand(files, listed);
  STAGE_ASSIGN(const ByName<Sum> expected, sums_for(list, files, found, observer));
  for (const auto& [path, sum] : expected) {
    if (!found.paths.contains(Digest::of(path))) observer.on_problem(only_in_the_list(path));
  }
  for (const auto& [item, locations] : listed.read()) {
    if (item.is_file() && !found.are_picked && !expected.contains(item.path) &&
        list.should_have(item.path))
      observer.on_problem(
          {Problem::What::extra, item.path, {ErrorKind::failed, "the list does not have it"}});
  }
  STAGE_ASSIGN(const std::uint64_t right, compare_with(expected, files, listed, observer, cancel));
  observer.on_left_alone(right, 0);
  return {};
}

}  // namespace stage
