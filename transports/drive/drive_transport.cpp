#include "transports/drive/drive_transport.hpp"

#include "base/paths.hpp"
#include "transports/drive/apply.hpp"
#include "transports/drive/get.hpp"
#include "transports/drive/list.hpp"
#include "transports/drive/put.hpp"
#include "transports/drive/resolve.hpp"
#include "transports/http/workers.hpp"
#include "transports/read_only.hpp"

namespace stage::drive {

DriveTransport::DriveTransport(std::shared_ptr<Api> api, const std::string& shared_drive,
                               const std::string& state_folder)
    : api_(std::move(api)),
      shared_drive_(shared_drive),
      state_folder_(state_folder),
      identity_("drive " + (shared_drive.empty() ? api_->credentials().email : shared_drive)),
      drive_{.recent{state_folder, identity_},
             .items{*api_, shared_drive, drive_.recent},
             .open_uploads{join_path(state_folder, "uploads"), identity_}} {}

Result<std::vector<Result<Resolved>>> DriveTransport::resolve(const std::vector<std::string>& paths,
                                                              const Cancel& cancel) {
  return http::outcomes_of(paths, cancel, [this](const std::string& path, const Cancel& stop) {
    return resolve_path(drive_, path, stop);
  });
}

Status DriveTransport::list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  return list_folders(drive_, folders, sink, cancel);
}

Status DriveTransport::get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  return get_files(drive_, files, sink, cancel);
}

Status DriveTransport::put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  return put_files(drive_, pieces, sink, cancel);
}

Status DriveTransport::apply(const std::vector<Change>& changes, const ChangeSink& sink,
                             const Cancel& cancel) {
  return apply_changes(drive_, changes, sink, cancel);
}

Status DriveTransport::checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                                const ChecksumSink& sink, const Cancel& cancel) {
  if (algorithm != Algorithm::sha256 && algorithm != Algorithm::md5) return {};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const auto file = drive_.folders.find(paths[i], cancel);
    STAGE_TRY(http::run_failure_in(file));
    const std::string sum = !file ? "" : algorithm == Algorithm::md5 ? file->md5 : file->sha256;
    if (!sum.empty()) sink(i, sum);
  }
  return {};
}

std::optional<Digest> DriveTransport::recorded_digest(const std::string& path, const Stamp& stamp,
                                                      const Cancel& cancel) {
  const auto file = drive_.folders.find(path, cancel);
  return file && file->entry.stamp == stamp ? file->digest : std::nullopt;
}

Result<std::unique_ptr<Transport>> DriveTransport::quick_view(const std::string& path,
                                                              const Cancel& cancel) {
  STAGE_ASSIGN(const Node top, drive_.folders.find(path, cancel));
  auto view = std::make_unique<DriveTransport>(api_, shared_drive_, state_folder_);
  STAGE_TRY(view->drive_.folders.pin_tree(path, top, cancel));
  return read_only(std::move(view));
}

Result<AccountQuota> DriveTransport::quota(const std::string& folder, const Cancel& cancel) {
  STAGE_ASSIGN(AccountQuota quota, account_quota(*api_, cancel));
  const auto place = drive_.folders.find(folder, cancel);
  if (!shared_drive_.empty() || (place && place->is_in_a_shared_drive))
    quota.unrelated =
        "Drive does not report a shared drive's use, so these are its account's figures";
  return quota;
}

}  // namespace stage::drive
