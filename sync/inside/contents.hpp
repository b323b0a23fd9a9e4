#pragma once

#include "sync/inside/container.hpp"
#include "sync/packs/archive.hpp"
#include "sync/restore/view.hpp"

namespace stage {

/// What a restore or an unpacking would give of the container's part, in the order of a tree and by
/// paths below that part. What it should have and lacks goes to the observer.
Result<Spool<backup::ArchivedItem>> list_contents(Transport& place, const Container& container,
                                                  const std::optional<backup::When>& at,
                                                  Observer& observer, const Cancel& cancel);

/// Shards have no history, so this fails unless `at` is empty or the present.
Status require_the_present(const Container& shards, const std::optional<backup::When>& at);

}  // namespace stage
