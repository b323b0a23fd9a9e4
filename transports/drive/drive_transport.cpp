#include "transports/drive/drive_transport.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/drive/chunks.hpp"
#include "transports/drive/typed_path.hpp"
#include "transports/read_only.hpp"

namespace stage::drive {
namespace {

Error about_namesakes(const std::string& chosen, const std::vector<std::string>& others) {
  return {ErrorKind::failed,
          fmt::format("Drive has {} items of this name: {} is used, and {} left alone",
                      others.size() + 1, printable(chosen),
                      printable(fmt::format("{}", fmt::join(others, ", ")))),
          "rename or remove the others in Drive"};
}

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

}  // namespace

DriveTransport::DriveTransport(std::shared_ptr<Api> api, const std::string& shared_drive,
                               const std::string& uploads_folder)
    : api_(std::move(api)),
      shared_drive_(shared_drive),
      uploads_folder_(uploads_folder),
      identity_("drive " + (shared_drive.empty() ? api_->credentials().email : shared_drive)),
      drive_{.items{*api_, shared_drive}, .open_uploads{uploads_folder, identity_}} {}

Result<Resolved> DriveTransport::resolve_one(const std::string& path, const Cancel& cancel) {
  std::vector<std::string> names;
  for (const std::string_view name : split(path, '/')) {
    if (name == "..")
      return Error{ErrorKind::usage, "a path on Drive cannot have .. in it",
                   "write it from the top"};
    if (!name.empty() && name != ".") names.emplace_back(name);
  }
  STAGE_ASSIGN(const TypedPath found, follow(drive_, names, cancel));
  const std::vector<Node>& chain = found.chain;
  if (!found.other_ids.empty()) {
    const std::string so_far =
        fmt::format("/{}", fmt::join(std::span(names).first(chain.size()), "/"));
    const Error namesakes = about_namesakes(chain.back().id, found.other_ids);
    api_->note(namesakes.within(printable(so_far)).sentence());
  }
  STAGE_ASSIGN(const Node root, drive_.folders.find("/", cancel));
  Resolved resolved{"/", root.entry, "/", root.entry};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (resolved.entry) {
      if (resolved.entry->kind != Kind::folder)
        return Error{ErrorKind::usage, printable(names[i - 1]) + " is not a folder"};
      resolved.ancestor = resolved.path;
      resolved.ancestor_entry = *resolved.entry;
    }
    resolved.path = join_path(resolved.path, names[i]);
    resolved.entry = i < chain.size() ? std::optional(chain[i].entry) : std::nullopt;
    if (resolved.entry) resolved.entry->name = names[i];
  }
  if (!resolved.entry && !api_->credentials().sees_everything()) {
    resolved.may_be_hidden =
        "under the drive.file scope stage sees only what it made itself, not what was made in a "
        "browser or by another app; stage login --full-access shows it everything";
  }
  return resolved;
}

Result<std::vector<Result<Resolved>>> DriveTransport::resolve(const std::vector<std::string>& paths,
                                                              const Cancel& cancel) {
  std::vector<Result<Resolved>> resolved(paths.size(), cancelled_error());
  STAGE_TRY(http::for_each_index(paths.size(), cancel, [&](std::size_t index, const Cancel& stop) {
    resolved[index] = resolve_one(paths[index], stop);
    return http::run_failure_in(resolved[index]);
  }));
  return resolved;
}

Result<Listing> DriveTransport::list_one(const std::string& path, Folders::Since since,
                                         ListSink& sink, const Cancel& cancel) {
  STAGE_ASSIGN(const std::string id, drive_.folders.folder_id(path, cancel));
  STAGE_ASSIGN(Children children, drive_.folders.children(id, since, cancel));
  // The engine sees an open upload as the temporary file that it would be elsewhere.
  for (const OpenUpload& upload : drive_.open_uploads.in(id)) {
    Chunks chunks(drive_.items, upload.url, upload.file_id);
    const Status probed = chunks.probe(cancel);
    STAGE_TRY(http::run_failure_in(probed));
    if (probed || children.contains(upload.temporary)) {
      children[upload.temporary] = {
          {.entry = {.name = upload.temporary, .stamp = {chunks.stored()}}}};
    } else {
      drive_.open_uploads.forget(upload.temporary);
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

Status DriveTransport::list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  const Folders::Since start = drive_.folders.start_of_listing();
  return http::for_each_in<ListRequest>(
      folders, cancel, [&](const ListRequest& request, const Cancel& stop) -> Status {
        auto listing = list_one(request.path, start, sink, stop);
        STAGE_TRY(http::run_failure_in(listing));
        sink.on_listed(request.job, std::move(listing));
        return {};
      });
}

Status DriveTransport::checksum(const std::vector<std::string>& paths, const ChecksumSink& sink,
                                const Cancel& cancel) {
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const auto file = drive_.folders.find(paths[i], cancel);
    STAGE_TRY(http::run_failure_in(file));
    if (file && !file->sha256.empty()) sink(i, file->sha256);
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
  auto view = std::make_unique<DriveTransport>(api_, shared_drive_, uploads_folder_);
  STAGE_TRY(view->drive_.folders.pin_tree(path, top, cancel));
  return read_only(std::move(view));
}

Result<AccountQuota> DriveTransport::quota(const Cancel& cancel) {
  STAGE_ASSIGN(AccountQuota quota, drive_.items.quota(cancel));
  if (!shared_drive_.empty())
    quota.unrelated =
        "Drive does not report a shared drive's use, so these are its account's figures";
  return quota;
}

}  // namespace stage::drive
