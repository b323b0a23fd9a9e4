#include "sync/backup/upload_pass.hpp"

#include "base/paths.hpp"

namespace stage::backup {

CopyJob UploadPass::job_for(const Sending& upload) const {
  return {.from = join_path(run_.request.from.path, upload.path),
          .seen = upload.entry,
          .mode = upload.mode,
          .writer = run_.writer.style().writer,
          .follow_links = run_.request.options.filter.reads_through_links(),
          .durable = true,
          .needs_digest = true,
          .captured = upload.captured,
          .mark = upload.size_before(),
          .is_second_try = last_try_};
}

Item UploadPass::item_of(const Sending& upload, const Content& content) {
  Item item = Item::from(upload.path, content.opened);
  item.mode = upload.entry.mode;
  item.trusted = content.stamp_trusted;
  item.digest = *content.digest;
  item.wholeness = content.wholeness == Wholeness::unknown && upload.digest == item.digest
                       ? upload.wholeness
                       : content.wholeness;
  return item;
}

void UploadPass::on_read_failed(JobId id, const Error& error) {
  Sending& upload = *uploads_[id];
  upload.done = !upload.database.empty() || last_try_ || error.kind != ErrorKind::changed;
  // A database gets another try, of its own kind.
  if (upload.done && upload.database.empty()) run_.report_unreadable(upload.path, error);
}

void UploadPass::on_write_failed(JobId id, const Error& error) {
  if (error.kind == ErrorKind::no_space) {
    run_.note_no_space(error);
    fitted_ = false;
  } else if (last_try_ || error.kind != ErrorKind::damaged) {
    uploads_[id]->done = true;
    run_.fail(*uploads_[id], error.within("cannot write the backup"));
  }
}

}  // namespace stage::backup
