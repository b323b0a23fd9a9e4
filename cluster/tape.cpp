#include "cluster/tape.hpp"

#include <fmt/format.h>

namespace stage::cluster {
namespace {

/// A shard, its index, their list and their folder. Packing so few would gain nothing.
constexpr std::uint64_t kFewFiles = 4;

}  // namespace

Status Tape::admit(const Load& load, const std::string& remedy) const {
  const auto refusal = [](const std::string& rule, std::string hint) {
    return Error{ErrorKind::guard, "nothing was sent, as this area is tape, where " + rule,
                 std::move(hint)};
  };
  if (largest > 0 && load.largest > largest)
    return refusal(fmt::format("a file may have {}, and one has {}", format_bytes(largest),
                               format_bytes(load.largest)),
                   load.shard_size > largest ? remedy
                                             : fmt::format("cut it first, with split -b {}G",
                                                           std::max(piece, kGiB) / kGiB));
  if (most_files > 0 && load.files > most_files)
    return refusal(fmt::format("there may be {}, and this adds {}", counted(most_files, "file"),
                               format_count(load.files)),
                   remedy);
  const std::uint64_t average =
      load.shard_size.value_or(load.bytes / std::max<std::uint64_t>(load.files, 1));
  if (load.files <= kFewFiles || average >= least_average) return {};
  return refusal(fmt::format("files should average {} or more, and these average {}",
                             format_bytes(least_average), format_bytes(average)),
                 remedy);
}

}  // namespace stage::cluster
