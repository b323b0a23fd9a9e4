#include "cli/transfer/flags.hpp"

#include "base/paths.hpp"
#include "cli/syntax/times_flag.hpp"
#include "sync/lists/lists.hpp"
#include "sync/sums/sum_list.hpp"

namespace stage::cli {
namespace {

/// Those that the engine never sees. check_options() has the rest.
Status refuse_stray_flags(const TransferFlags& flags) {
  const SyncOptions& options = flags.options;
  const bool as_array = flags.array.size.has_value();
  if (as_array && (options.pack || options.hard_links))
    return usage_error("--slurm cannot go with --pack or -H");
  if (as_array && flags.partition) return usage_error("--slurm gives each job its --shard");
  if (!as_array && !flags.array.sbatch.empty()) return usage_error("--sbatch is for --slurm");
  if (flags.sums && (as_array || flags.partition || flags.watch))
    return usage_error("--sums cannot go with --shard, --slurm or --watch",
                       "run stage verify --sums afterwards");
  if (as_array && flags.filter.reads_stdin())
    return usage_error("batch jobs have no standard input",
                       "name a file for --files-from or --exclude-from");
  if (flags.shard_size && !options.pack) return usage_error("--shard-size is for --pack");
  if (flags.watch && (flags.dry_run || options.move || options.pack || as_array || flags.partition))
    return usage_error("--watch cannot go with -n, --move, --pack, --shard or --slurm");
  return {};
}

}  // namespace

std::vector<Flag> TransferFlags::plan_flags() {
  Rules& rules = options.rules;
  std::vector<Flag> flags{
      {"-n,--dry-run", "", "show the plan, and change nothing", &dry_run},
      {"-c,--checksum", "", "compare content even where size and time agree", &rules.checksum},
      {"--overwrite", "", "replace every destination file that differs, whoever changed it",
       &rules.overwrite},
      {"--delete", "", "delete what was copied before, is unchanged, and is gone from the source",
       &rules.delete_known},
      {"--delete-unknown", "", "also delete every other file that the source lacks",
       &rules.delete_unknown},
      {"--force", "",
       "go ahead even if the quota seems too small, or over half of the destination would be "
       "deleted",
       &options.force},
      {"-H,--hard-links", "", "keep the names of one file linked", &options.hard_links},
      times_flag(times),
      {"--chmod", "MODES", "modes for the copies, as D755,F644 or g+rX", &chmod}};
  for (Flag& flag : source_flags()) flags.push_back(std::move(flag));
  return flags;
}

std::vector<Flag> TransferFlags::source_flags() {
  std::vector<Flag> flags = filter.flags();
  flags.insert(
      flags.end(),
      {{"--unpack", "", "SRC holds the shards of push --pack: take the files in them",
        &options.unpack},
       {"--shard", "I/N", "take only the Ith of N fixed shares of the files", &partition}});
  return flags;
}

std::vector<Flag> TransferFlags::copy_flags() {
  std::vector<Flag> flags = plan_flags();
  flags.insert(
      flags.end(),
      {{"--pack", "", "write a folder as a few large tar shards with an index", &options.pack},
       {"--shard-size", "SIZE", "for --pack (1G)", &shard_size},
       {"--move", "", "remove each source file once its copy is verified", &options.move},
       {"--sums", "LIST", "fail any file that is not as this list of checksums says", &sums},
       {"--watch", "", "stay logged in, and copy each change as it comes, until Ctrl-C", &watch},
       {"--all", "", "without SRC and DEST: repeat every pair of this folder", &all}});
  for (Flag& flag : array.flags()) flags.push_back(std::move(flag));
  return flags;
}

Status TransferFlags::read(const Config& config) {
  STAGE_ASSIGN(options.filter, filter.filter(config));
  STAGE_ASSIGN(options.bytes_per_second, filter.bytes_per_second());
  options.markers = markers_for(config);
  if (watch) options.filter.defaults.add(lists::editor_files());
  if (chmod) {
    STAGE_ASSIGN(options.rules.modes, ModeRules::parse(*chmod));
  }
  if (shard_size) {
    STAGE_ASSIGN(options.shard_size, parse_size(*shard_size, 1));
  }
  if (partition) {
    STAGE_ASSIGN(options.filter.partition, parse_partition(*partition));
  }
  if (sums) {
    STAGE_ASSIGN(const std::string text, read_list(*sums));
    STAGE_ASSIGN(SumList list, SumList::parse(text, std::string(name_of(*sums))));
    options.sums = std::make_shared<SumList>(std::move(list));
  }
  STAGE_TRY(check_options(options));
  return refuse_stray_flags(*this);
}

}  // namespace stage::cli
