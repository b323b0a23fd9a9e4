#include "transports/sftp/sftp_transport.hpp"

#include <map>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/resolution.hpp"
#include "transports/sftp/acls.hpp"
#include "transports/sftp/apply.hpp"
#include "transports/sftp/checksum.hpp"
#include "transports/sftp/get.hpp"
#include "transports/sftp/hard_links.hpp"
#include "transports/sftp/helper/framing.hpp"
#include "transports/sftp/helper/messages.hpp"
#include "transports/sftp/list.hpp"
#include "transports/sftp/pipeline.hpp"
#include "transports/sftp/put.hpp"
#include "transports/sftp/shell.hpp"
#include "transports/sftp/space.hpp"

namespace stage::sftp {
namespace {

/// Whole pages, so that blocks written through different lanes never share one.
constexpr std::uint64_t kLargestRequest = 128 * kKiB;
constexpr std::uint64_t kPage = 4 * kKiB;
constexpr std::uint64_t kMostHandles = 1000;
constexpr std::size_t kMostLandmarks = 16;

Limits limits_from(const Reply& reply) {
  Fields fields = reply.fields();
  // Zero stands for no limit.
  const auto at_most = [&fields](std::uint64_t most) {
    const std::uint64_t value = fields.u64();
    return value == 0 ? most : std::min(value, most);
  };
  fields.u64();
  const std::uint64_t read_size = at_most(kLargestRequest);
  const std::uint64_t size = std::min(read_size, at_most(kLargestRequest));
  const std::uint64_t handles = at_most(kMostHandles);
  if (reply.type() != Type::extended_reply || !fields.ok()) return {};
  return {size < kPage ? size : size / kPage * kPage,
          static_cast<int>(std::max<std::uint64_t>(1, handles / 2))};
}

/// Asks for the server's limits, and times the answer.
void measure(Pipeline& pipeline, Session& session) {
  const Handler note = [&session, start = Steady::now()](Reply& reply) {
    session.set_limits(limits_from(reply),
                       std::chrono::duration_cast<Millis>(Steady::now() - start));
  };
  if (session.extensions().limits) {
    pipeline.send(0, Type::extended, note, kLimits);
  } else {
    pipeline.send(0, Type::realpath, note, std::string_view("."));
  }
}

}  // namespace

SftpTransport::SftpTransport(std::unique_ptr<Host> host, Tuning tuning, helper::Notes notes,
                             Log log)
    : host_(std::move(host)), tuning_(tuning), notes_(std::move(notes)), log_(std::move(log)) {}

SftpTransport::~SftpTransport() = default;

Capabilities SftpTransport::capabilities() const {
  Capabilities offered = kCapabilities;
  if (const auto current = session()) {
    offered.copies = offered.copies_parts = current->extensions().copy_data;
    offered.borrows = offered.shows_ctime = current->extensions().helper;
    offered.holes = !current->extensions().of_a_gateway();
  }
  return offered;
}

std::shared_ptr<Session> SftpTransport::session() const {
  const std::lock_guard lock(mutex_);
  return session_;
}

Status SftpTransport::connect(const Cancel& cancel) {
  auto fresh = std::make_shared<Session>(*host_, tuning_);
  const auto earlier = session();
  const bool tries_helper = earlier ? earlier->extensions().helper
                                    : tuning_.shell && may_use_helper_ && notes_.has(identity());
  STAGE_TRY(fresh->start(tries_helper, cancel));
  const std::lock_guard lock(mutex_);
  session_.swap(fresh);
  return {};
}

// Only the first run that finds the helper on a host has to change servers.
void SftpTransport::settle_on_a_server(bool is_installed, const Cancel& cancel) {
  auto chosen = session();
  Status helper = chosen->helper_trial();
  is_installed |= chosen->extensions().helper;
  if (!tuning_.shell) {
    helper = Error{ErrorKind::not_found, "the configuration allows no commands there"};
  } else if (!is_installed) {
    helper = Error{ErrorKind::not_found, "stage is not installed there"};
  } else if (helper && !chosen->extensions().helper) {
    auto fresh = std::make_shared<Session>(*host_, tuning_);
    helper = fresh->take_over_from(*chosen, cancel);
    if (helper) chosen = std::move(fresh);
  }
  if (!helper && is_installed) helper = helper.error().within("the stage there is not used");
  if (tuning_.shell) note_helper(is_installed);
  if (log_)
    log_(printable(host_->name()) + (helper ? ": served by the stage that is installed there"
                                            : ": served by SFTP alone; " + helper.error().message));
  const std::lock_guard lock(mutex_);
  helper_ = std::move(helper);
  session_.swap(chosen);
}

Status SftpTransport::reconnect(const Cancel& cancel) {
  if (!session()->lost()) return {};
  // Its channels would count against MaxSessions on a shared master.
  session()->close();
  return connect(cancel);
}

void SftpTransport::expect_work(std::uint64_t files, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  session_->widen(files, bytes, landmarks_);
}

Result<std::vector<Result<Resolved>>> SftpTransport::resolve(const std::vector<std::string>& paths,
                                                             const Cancel& cancel) {
  struct Answers {
    Result<std::string> real_path = malformed_reply();
    Result<Entry> entry = malformed_reply();
  };
  std::map<std::string, Answers> asked;
  const auto current = session();
  Pipeline pipeline(current);
  // Every run starts with a lookup, so this costs no round trip of its own.
  measure(pipeline, *current);
  const bool looks_for_helper = may_use_helper_ && !has_looked_for_helper_.exchange(true);
  bool is_installed = false;
  if (looks_for_helper && tuning_.shell) {
    pipeline.send(
        0, Type::stat, [&](Reply& reply) { is_installed = static_cast<bool>(reply.entry()); },
        join_path(helper::kFolder, helper::kProgram));
  }
  for (const std::string& path : paths) {
    for (const std::string& prefix : path_prefixes(path)) {
      const auto [place, is_new] = asked.try_emplace(prefix);
      if (!is_new) continue;
      Answers& answers = place->second;
      pipeline.send(
          0, Type::realpath, [&answers](Reply& reply) { answers.real_path = reply.name(); },
          prefix);
      pipeline.send(
          0, Type::stat, [&answers](Reply& reply) { answers.entry = reply.entry(); }, prefix);
    }
  }
  STAGE_TRY(pipeline.finish(cancel));
  if (looks_for_helper) settle_on_a_server(is_installed, cancel);

  const auto answer_for = [&asked](const std::string& prefix) -> PrefixAnswer {
    const Answers& answers = asked.at(prefix);
    STAGE_ASSIGN(Entry entry, Result(answers.entry));
    STAGE_ASSIGN(entry.target, Result(answers.real_path));
    return entry;
  };
  std::vector<Result<Resolved>> resolved;
  for (const std::string& path : paths) {
    const std::vector<std::string> prefixes = path_prefixes(path);
    std::vector<PrefixAnswer> answers;
    std::transform(prefixes.begin(), prefixes.end(), std::back_inserter(answers), answer_for);
    resolved.push_back(resolve_from(prefixes, answers));
  }
  const std::lock_guard lock(mutex_);
  for (const Result<Resolved>& found : resolved) {
    if (found && landmarks_.size() < kMostLandmarks)
      landmarks_.insert(landmarks_.end(), {found->path, found->ancestor});
  }
  return resolved;
}

Status SftpTransport::list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  return list_folders(session(), folders, sink, cancel);
}

Status SftpTransport::get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  return get_files(session(), files, sink, cancel);
}

Status SftpTransport::put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  return put_files(session(), pieces, sink, cancel);
}

Status SftpTransport::apply(const std::vector<Change>& changes, const ChangeSink& sink,
                            const Cancel& cancel) {
  return apply_changes(session(), changes, sink, cancel);
}

bool SftpTransport::can_checksum(const Cancel& cancel) {
  std::call_once(probed_, [&] { has_sha256sum_ = has_sha256sum(*session(), cancel); });
  return has_sha256sum_;
}

Status SftpTransport::checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                               const ChecksumSink& sink, const Cancel& cancel) {
  if (paths.empty() || !can_checksum(cancel)) return {};
  return checksum_files(*session(), paths, algorithm, sink, cancel);
}

Result<std::map<std::string, std::string>> SftpTransport::linked_files(const std::string& folder,
                                                                       const Cancel& cancel) {
  return find_linked_files(*session(), folder, cancel);
}

// SFTP does not say who we are, but a login directory is its user's.
std::uint32_t SftpTransport::own_user(const Cancel& cancel) {
  const auto found = resolve({"."}, cancel);
  return found && (*found)[0] && (*found)[0]->entry ? (*found)[0]->entry->owner : kUnknownOwner;
}

std::vector<std::uint16_t> SftpTransport::acl_masks(const std::vector<std::string>& paths,
                                                    const Cancel& cancel) {
  const auto current = session();
  auto masks = may_show_acls_ ? read_acl_masks(*current, paths, cancel) : std::nullopt;
  if (!masks && !current->lost()) may_show_acls_ = false;
  return masks ? std::move(*masks) : Transport::acl_masks(paths, cancel);
}

Result<std::vector<std::uint64_t>> SftpTransport::compress(const Compression& work,
                                                           const Cancel& cancel) {
  return helper::compress_there(session(), work, cancel);
}

Result<Space> SftpTransport::space(const std::string& path, const Cancel& cancel) {
  return space_at(session(), path, cancel);
}

Result<std::string> SftpTransport::run(const std::string& script, bool as_login, Millis patience,
                                       const Cancel& cancel) {
  return run_script(*session(), script, as_login, patience, cancel);
}

SftpTransport::Findings SftpTransport::findings() const {
  const auto current = session();
  const Extensions& offered = current->extensions();
  Findings found{.noise = current->noise(),
                 .round_trip = current->round_trip(),
                 .needs_a_person = host_->needs_a_person()};
  for (const auto& [name, is_there] : {std::pair{kPosixRename, offered.posix_rename},
                                       {kHardlink, offered.hardlink},
                                       {kFsync, offered.fsync},
                                       {kStatvfs, offered.statvfs},
                                       {kLsetstat, offered.lsetstat},
                                       {kCopyData, offered.copy_data},
                                       {kLimits, offered.limits}})
    (is_there ? found.extensions : found.missing_extensions).emplace_back(split(name, '@')[0]);
  const std::lock_guard lock(mutex_);
  found.helper = helper_;
  return found;
}

}  // namespace stage::sftp
