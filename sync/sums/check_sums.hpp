#pragma once

#include "sync/sums/sum_list.hpp"
#include "sync/sums/summed_files.hpp"

namespace stage {

/// Names every file that is missing, extra or different. Those that are right count as left alone.
Status check_sums(const SumList& list, const SummedFiles& files, Observer& observer,
                  const Cancel& cancel);

// What a copy shares with that.

/// By the names that SummedFiles::name_for() gives. What `files` excludes is left out.
Result<ByName<Sum>> sums_for(const SumList& list, const SummedFiles& files, FilesAtHand& found,
                             Observer& observer);
FilesAtHand at_hand(const SummedFiles& files, const Spool<backup::ArchivedItem>& listed);
/// Names the listed files that differ, and gives the number of those that are right.
Result<std::uint64_t> compare_with(const ByName<Sum>& expected, const SummedFiles& files,
                                   const Spool<backup::ArchivedItem>& listed, Observer& observer,
                                   const Cancel& cancel);
Error wrong_sum(const Sum& listed);
Problem only_in_the_list(std::string path);

}  // namespace stage
