#include "sync/backup/reserve.hpp"

#include "base/random.hpp"
#include "base/temporary_names.hpp"
#include "base/units.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage::backup {
namespace {

/// More than a manifest's row takes, compressed.
constexpr std::size_t kReserveForEachRow = 48;
constexpr std::size_t kLeastReserve = 16 * kKiB;

}  // namespace

void Reserve::hold_room_for(std::uint64_t rows, const Cancel& cancel) {
  path_ = temporary_beside(writer_.store.at(kUnfinished), writer_.style().writer);
  WriteTarget target = writer_.style().target(path_);
  target.durable = false;
  std::uint64_t left = target.size = kLeastReserve + rows * kReserveForEachRow;
  // Random, so that a file system that compresses sets it all aside too.
  const auto next = [&left]() -> Result<std::string> {
    const std::uint64_t size = std::min(left, 128 * kKiB);
    left -= size;
    return secure_random(size);
  };
  (void)write_stream(writer_.store.place, target, next, cancel);
}

Status Reserve::release(const Cancel& cancel, std::vector<std::string> others) {
  if (is_held()) others.push_back(std::exchange(path_, {}));
  return others.empty() ? Status{} : remove_own_files(writer_.store.place, others, cancel);
}

}  // namespace stage::backup
