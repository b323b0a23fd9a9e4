#include "transports/sftp/helper/list.hpp"

#include "transports/sftp/helper/messages.hpp"
#include "transports/sftp/helper/stream.hpp"

namespace stage::sftp::helper {
namespace {

constexpr int kFoldersAskedAhead = 1000;

struct ArrivingListing {
  ListRequest request;
  Listing listing;
  std::size_t names = 0;
  std::size_t name_bytes = 0;

  Status take(std::string_view part, bool is_last, ListSink& sink) {
    STAGE_ASSIGN(Listing entries, entries_in(part));
    if (entries.empty() && !is_last) return malformed_reply();
    for (const Entry& entry : entries) name_bytes += entry.name.size() + entry.target.size();
    if ((names += entries.size()) > kMostNames || name_bytes > kMostNameBytes)
      return too_many_names();
    sink.on_seen(entries.size());
    if (request.in_parts && !is_last) {
      sort_listing(entries);
      sink.on_part(request.job, std::move(entries));
    } else if (listing.empty()) {
      listing = std::move(entries);
    } else {
      std::ranges::move(entries, std::back_inserter(listing));
    }
    return {};
  }
};

}  // namespace

Status list_folders(Pipeline& pipeline, Queue<ListRequest>& folders, ListSink& sink,
                    const Cancel& cancel) {
  int asked = 0;
  const auto ask = [&](ListRequest request) {
    ++asked;
    const std::string message =
        pack(FolderToList{request.path, request.follow_links, request.is_a_source});
    const auto folder = std::make_shared<ArrivingListing>(ArrivingListing{std::move(request)});
    const auto on_part = [folder, &sink](std::string_view part, bool is_last) {
      return folder->take(part, is_last, sink);
    };
    const auto on_end = [folder, &sink, &asked](const Status& listed) {
      --asked;
      if (!listed) return sink.on_listed(folder->request.job, listed.error());
      sort_listing(folder->listing);
      sink.on_listed(folder->request.job, std::move(folder->listing));
    };
    ask_for_stream(pipeline, 0, kList, message, {on_part, on_end});
  };
  const auto refill = [&] {
    while (asked < kFoldersAskedAhead) {
      auto request = folders.try_pop();
      if (!request) break;
      ask(std::move(*request));
    }
    return folders.drained();
  };
  return pipeline.run(folders, refill, cancel);
}

}  // namespace stage::sftp::helper
