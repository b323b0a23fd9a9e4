#include "exec/node_disk.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/spare_folder.hpp"
#include "base/text.hpp"

namespace stage::exec {
namespace {

namespace fs = std::filesystem;

/// On average, a file leaves half of its last block unused.
constexpr std::uint64_t kRoomWastedByAFile = 2 * kKiB;

void open_folders_below(const fs::path& folder) {
  std::error_code failure;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, failure);
  for (fs::directory_iterator next(folder, failure); next != fs::directory_iterator();
       next.increment(failure)) {
    if (!next->is_symlink(failure) && next->is_directory(failure)) open_folders_below(*next);
  }
}

}  // namespace

Result<NodeDisk> NodeDisk::open(const std::string& variable_of_site) {
  NodeDisk disk{"/tmp"};
  for (const char* name :
       {variable_of_site.c_str(), "SLURM_TMPDIR", "_CONDOR_SCRATCH_DIR", "TMPDIR"}) {
    if (environment(name).empty()) continue;
    disk = {environment(name), name, is_among(name, "SLURM_TMPDIR _CONDOR_SCRATCH_DIR")};
    break;
  }
  std::error_code failure;
  const std::string real = fs::canonical(disk.folder, failure);
  const std::string ours = join_path(real, fmt::format("stage-{}", ::geteuid()));
  const Status made = failure ? error_from_errno(failure.value()) : make_spare_folder(ours);
  if (!made)
    return usage_error(
        fmt::format("cannot use the node's disk, {}: {}", printable(disk.folder),
                    made.error().message),
        "set " + (disk.variable.empty() ? "TMPDIR" : disk.variable) + " to a folder of yours");
  disk.folder = ours;
  return disk;
}

Status NodeDisk::check_room(Transport& local, const Demand& demand, const Cancel& cancel) const {
  STAGE_ASSIGN(const Space space, local.space(folder, cancel));
  const std::uint64_t bytes = demand.bytes + demand.files * kRoomWastedByAFile;
  // Some file systems do not count their files.
  const bool has_too_many = space.files_used > 0 && demand.files > space.files_free;
  if (bytes <= space.bytes_free && !has_too_many) return {};
  return Error{
      ErrorKind::guard,
      fmt::format("the job needs room for {} in {}{}, and there is room for {}",
                  has_too_many ? counted(demand.files, "file") : format_bytes(bytes),
                  printable(parent_of(folder)), variable.empty() ? "" : " ($" + variable + ")",
                  has_too_many ? format_count(space.files_free) : format_bytes(space.bytes_free)),
      "ask for a node with a larger disk, or read some inputs where they are"};
}

void remove_tree(const std::string& path) {
  std::error_code failure;
  fs::remove_all(path, failure);
  if (!failure) return;
  open_folders_below(path);
  fs::remove_all(path, failure);
}

}  // namespace stage::exec
