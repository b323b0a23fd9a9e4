#pragma once

#include "sync/store/version.hpp"

// What a snapshot changes in one path's history. These are pure, and give the rows to be written.
namespace stage::backup {

/// The snapshot that is being made, and the time to give to what it finds gone.
struct Moment {
  std::uint32_t snapshot = 0;
  std::int64_t time = 0;
};

struct Update {
  enum class What : std::uint8_t {
    nothing,      ///< Though rows may note a new stamp, or a new place for the content.
    folder_time,  ///< It moves with every scratch file, and is not worth a snapshot by itself.
    metadata,
    replaced,
    added,
  };

  What what = What::nothing;
  std::vector<Version> rows;
};

Version vanished(Version live, Moment moment);

/// Makes `found` the live version. With `has_only_grown`, it starts with the one that was.
Update record(const History& history, const Item& found, const Stored& stored, Moment moment,
              bool has_only_grown = false);

/// The history once those rows are in it.
History with_rows(History history, const std::vector<Version>& rows);

/// Fills in what a manifest need not spell out: where each version ends, and where a start lies.
void complete(History& history);

}  // namespace stage::backup
