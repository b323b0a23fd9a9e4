#include "transports/drive/list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/drive/chunks.hpp"
#include "transports/http/workers.hpp"

namespace stage::drive {
namespace {

void report_oddities(const std::string& folder, const std::vector<Node>& namesakes,
                     ListSink& sink) {
  const Node& chosen = namesakes[0];
  const std::string path = join_path(folder, chosen.entry.name);
  if (chosen.renamed) sink.on_renamed(path);
  if (namesakes.size() == 1) return;
  std::vector<std::string> others;
  for (std::size_t i = 1; i < namesakes.size(); ++i) others.push_back(namesakes[i].id);
  sink.on_hidden(path, about_namesakes(chosen.id, others));
}

Result<Listing> list_one(Drive& drive, const std::string& path, Folders::Since since,
                         ListSink& sink, const Cancel& cancel) {
  STAGE_ASSIGN(const std::string id, drive.folders.folder_id(path, cancel));
  STAGE_ASSIGN(Children children, drive.folders.children(id, since, cancel));
  // The engine sees an open upload as the temporary file that it would be elsewhere.
  for (const OpenUpload& upload : drive.open_uploads.in(id)) {
    Chunks chunks(drive.items, upload.url, upload.file_id);
    const Status probed = chunks.probe(cancel, Api::Patience::little);
    STAGE_TRY(http::run_failure_in(probed));
    if (probed || children.contains(upload.temporary)) {
      children[upload.temporary] = {
          {.entry = {.name = upload.temporary, .stamp = {chunks.stored()}}}};
    } else {
      drive.open_uploads.forget(upload.temporary);
    }
  }
  Listing listing;
  listing.reserve(children.size());
  for (auto& [name, namesakes] : children) {
    report_oddities(path, namesakes, sink);
    listing.push_back(std::move(namesakes[0].entry));
  }
  sink.on_seen(listing.size());
  return listing;
}

/// Finds the top folder of each source that may hold more than the narrow login sees. A backup or a
/// set of shards knows what belongs to it, and so does not count.
class BlindSpot {
public:
  explicit BlindSpot(const Api& api)
      : sees_enough_(api.credentials().sees_everything() || api.leave.own_files_only) {}

  bool begins_at(const std::string& path, const Listing& listing) {
    const std::lock_guard lock(mutex_);
    const auto holds_it = [&path](const std::string& top) { return is_within(path, top); };
    if (sees_enough_ || contains(path + '/', "/.stage/") || std::ranges::any_of(known_, holds_it))
      return false;
    known_.push_back(path);
    return find_entry(listing, ".stage") == nullptr &&
           find_entry(listing, "shards.list.zst") == nullptr;
  }

private:
  std::mutex mutex_;
  const bool sees_enough_;
  std::vector<std::string> known_;
};

Error may_hold_more() {
  return {ErrorKind::failed,
          "this login sees only the files that stage made, so any that Colab, a browser or another "
          "app added there were left out",
          "run stage login --full-access, or add --own-files-only to accept that"};
}

}  // namespace

Status list_folders(Drive& drive, Queue<ListRequest>& folders, ListSink& sink,
                    const Cancel& cancel) {
  const Folders::Since start = drive.folders.start_of_listing();
  BlindSpot blind_spot(drive.items.api());
  return http::for_each_in<ListRequest>(
      folders, cancel, [&](const ListRequest& request, const Cancel& stop) -> Status {
        auto listing = list_one(drive, request.path, start, sink, stop);
        STAGE_TRY(http::run_failure_in(listing));
        if (listing && request.is_a_source && blind_spot.begins_at(request.path, *listing))
          sink.on_hidden(request.path, may_hold_more());
        sink.on_listed(request.job, std::move(listing));
        return {};
      });
}

Error about_namesakes(const std::string& chosen, const std::vector<std::string>& others) {
  return {ErrorKind::failed,
          fmt::format("Drive has {} items of this name: {} is used, and {} left alone",
                      others.size() + 1, printable(chosen),
                      printable(fmt::format("{}", fmt::join(others, ", ")))),
          "rename or remove the others in Drive"};
}

}  // namespace stage::drive
