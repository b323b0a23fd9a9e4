#pragma once

#include "sync/backup/identify.hpp"

// A backup belongs to one source. That may move, but two must not take turns.

namespace stage::backup {

struct EarlierSource {
  std::string name;
  std::uint32_t last_snapshot = 0;
  bool is_seen = false;  ///< It still exists, as far as the logins at hand show.
};

/// Empty unless the last finished run, or one since, was of another folder.
Result<std::optional<EarlierSource>> find_earlier_source(const Store& store,
                                                         const BackupRequest& request,
                                                         const Cancel& cancel);

/// Fails as `guard` unless the source has at least half of the saved files unchanged.
Status refuse_second_source(const EarlierSource& earlier, const Survey& survey,
                            Identities& identities, const PlanRules& rules);

/// Rows that mark as lost each version of that source which this one has replaced, so that it is
/// kept.
Spool<Version> keep_what_it_left(const EarlierSource& earlier, const Catalog& catalog,
                                 std::int64_t now);

}  // namespace stage::backup
