#include "transports/local/local_transport.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/platform/acl.hpp"
#include "transports/local/apply.hpp"
#include "transports/local/get.hpp"
#include "transports/local/hard_links.hpp"
#include "transports/local/list.hpp"
#include "transports/local/posix.hpp"
#include "transports/local/put.hpp"
#include "transports/local/shell.hpp"
#include "transports/resolution.hpp"

namespace stage {

Result<std::vector<Result<Resolved>>> LocalTransport::resolve(const std::vector<std::string>& paths,
                                                              const Cancel& /*cancel*/) {
  std::vector<Result<Resolved>> resolved;
  for (const std::string& path : paths) {
    const std::vector<std::string> prefixes = path_prefixes(path);
    std::vector<PrefixAnswer> answers;
    answers.reserve(prefixes.size());
    for (const std::string& prefix : prefixes)
      answers.push_back(local::entry_through_links(prefix));
    resolved.push_back(resolve_from(prefixes, answers));
  }
  return resolved;
}

Status LocalTransport::list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  return local::list_folders(folders, sink, cancel);
}

Status LocalTransport::get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  return local::get_files(files, sink, cancel);
}

Status LocalTransport::put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  return local::put_files(pieces, sink, cancel);
}

Status LocalTransport::apply(const std::vector<Change>& changes, const ChangeSink& sink,
                             const Cancel& cancel) {
  return local::apply_changes(changes, sink, cancel);
}

Result<std::map<std::string, std::string>> LocalTransport::linked_files(const std::string& folder,
                                                                        const Cancel& cancel) {
  return local::linked_files(folder, cancel);
}

std::uint32_t LocalTransport::own_user(const Cancel& /*cancel*/) { return ::geteuid(); }

std::vector<std::uint16_t> LocalTransport::acl_masks(const std::vector<std::string>& paths,
                                                     const Cancel& /*cancel*/) {
  std::vector<std::uint16_t> masks(paths.size());
  std::ranges::transform(paths, masks.begin(), acl_mask_of);
  return masks;
}

Result<Space> LocalTransport::space(const std::string& path, const Cancel& /*cancel*/) {
  struct statvfs system {};
  STAGE_TRY(checked(::statvfs(path.c_str(), &system)));
  return Space{(system.f_blocks - system.f_bfree) * system.f_frsize,
               system.f_bavail * system.f_frsize, system.f_files - system.f_ffree, system.f_favail,
               system.f_fsid};
}

Result<std::string> LocalTransport::run(const std::string& script, bool as_login, Millis patience,
                                        const Cancel& cancel) {
  return local::run_script(script, as_login, patience, cancel);
}

}  // namespace stage
