#include "sync/options.hpp"

namespace stage {

Status check_options(const SyncOptions& options) {
  const bool in_parts = options.filter.partition.is_part();
  if (options.move && options.unpack)
    return usage_error("--move cannot go with --unpack",
                       "copy, verify --unpack, then remove the shards with stage rm -r");
  if (options.move && options.filter.reads_through_links())
    return usage_error(
        "--move cannot go with -L or --copy-unsafe-links, which would remove files outside the "
        "source");
  if (options.move && options.rules.deletes())
    return usage_error("--move cannot go with --delete: a rerun would delete what was moved");
  if (options.pack && (options.unpack || options.rules.modes.given()))
    return usage_error("--pack cannot go with --unpack or --chmod");
  if (in_parts && (options.move || options.rules.deletes()))
    return usage_error("--shard cannot go with --delete or --move, which must see the whole",
                       "run once more without --shard when all have finished");
  if (options.pack && in_parts) return usage_error("--pack cannot be split by --shard");
  if (options.hard_links && (options.pack || in_parts))
    return usage_error("-H cannot go with --pack or --shard");
  if (options.shard_size == 0) return usage_error("--shard-size must be more than 0");
  return {};
}

}  // namespace stage
