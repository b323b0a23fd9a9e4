#pragma once

#include "sync/store/store_writer.hpp"

namespace stage::backup {

/// A file that holds the manifest's room, should the destination fill. Its name is a temporary one,
/// so the next run clears it away if we cannot.
class Reserve {
public:
  explicit Reserve(const StoreWriter& writer) : writer_(writer) {}

  void hold_room_for(std::uint64_t rows, const Cancel& cancel);
  [[nodiscard]] bool is_held() const { return !path_.empty(); }
  /// Removes `others` in the same round trip.
  Status release(const Cancel& cancel, std::vector<std::string> others = {});

private:
  const StoreWriter& writer_;
  std::string path_;
};

}  // namespace stage::backup
