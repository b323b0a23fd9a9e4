#include "transports/s3/s3_transport.hpp"

#include "base/paths.hpp"
#include "transports/http/workers.hpp"
#include "transports/s3/apply.hpp"
#include "transports/s3/get.hpp"
#include "transports/s3/list.hpp"
#include "transports/s3/look.hpp"
#include "transports/s3/put.hpp"

namespace stage::s3 {

S3Transport::S3Transport(std::unique_ptr<Api> api, const std::string& state_folder)
    : api_(std::move(api)),
      store_{*api_, {*api_, join_path(state_folder, "s3-uploads"), S3Transport::identity()}} {}

Capabilities S3Transport::capabilities() const {
  return {.reports_quota = true,
          .copies = true,
          .renames = false,
          .renames_over = false,
          .knows_md5 = true,
          .modes_protect = false,
          .times_folders = false};
}

Result<std::vector<Result<Resolved>>> S3Transport::resolve(const std::vector<std::string>& paths,
                                                           const Cancel& cancel) {
  return http::outcomes_of(paths, cancel, [this](const std::string& path, const Cancel& stop) {
    return resolve_path(store_, path, stop);
  });
}

Status S3Transport::list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  return list_folders(store_, folders, sink, cancel);
}

Status S3Transport::get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  return get_files(store_, files, sink, cancel);
}

Status S3Transport::put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  return put_files(store_, pieces, sink, cancel);
}

Status S3Transport::apply(const std::vector<Change>& changes, const ChangeSink& sink,
                          const Cancel& cancel) {
  return apply_changes(store_, changes, sink, cancel);
}

Status S3Transport::checksum(const std::vector<std::string>& paths, Algorithm algorithm,
                             const ChecksumSink& sink, const Cancel& cancel) {
  if (algorithm != Algorithm::md5) return {};
  const auto describe = [&](std::size_t index, const Cancel& stop) -> Result<Object> {
    STAGE_ASSIGN(const Key key, Key::of(paths[index]));
    return store_.objects.describe(key, stop);
  };
  const auto tell = [&sink](std::size_t index, const Result<Object>& object) {
    if (object && object->entry.kind == Kind::file && !object->md5.empty())
      sink(index, object->md5);
  };
  return http::answer_each(paths.size(), cancel, describe, tell, kWorkers);
}

Result<AccountQuota> S3Transport::quota(const std::string& /*folder*/, const Cancel& /*cancel*/) {
  return AccountQuota{
      .title = api_->settings.host(),
      .unrelated = "S3 has no way to ask for a quota; stage du shows what a bucket holds"};
}

Status S3Transport::reconnect(const Cancel& /*cancel*/) {
  api_->try_anew();
  return {};
}

}  // namespace stage::s3
