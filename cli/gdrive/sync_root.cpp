#include "cli/gdrive/sync_root.hpp"

#include "base/local_time.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/scan/tree.hpp"
#include "sync/store/layout.hpp"
#include "transports/http/workers.hpp"

namespace stage::cli::gdrive {
namespace {

std::string has_mark(const char* key, const std::string& value) {
  return fmt::format("appProperties has {{key='{}' and value={}}}", key, drive::query_text(value));
}

}  // namespace

SyncRoot::SyncRoot(std::string id, bool for_deleting, Client& client)
    : id_(std::move(id)), client_(client), stop_(&client.cancel) {
  client.transport.root_at(id_);
  client.folders().keep_listings();
  client.transport.drive().extra_metadata = [id = id_](drive::Metadata& metadata,
                                                       const std::string& path, Kind kind) {
    metadata.field("appProperties/sync", "true").field("appProperties/syncRootId", id);
    if (kind == Kind::file) metadata.field("mimeType", media_type_of(name_of(path)));
  };
  marked_ =
      std::async(std::launch::async, [this, for_deleting] { return look_ahead(for_deleting); });
  listing_top_ = std::async(std::launch::async, [this] {
    (void)client_.folders().children(id_, drive::Folders::kAnyTime, stop_);
  });
}

// The marks name the folders at every depth, so all can be listed at once.
Result<std::set<std::string>> SyncRoot::look_ahead(bool for_deleting) {
  const std::string only_folders =
      for_deleting ? "" : " and mimeType = " + drive::query_text(drive::kFolderType);
  STAGE_ASSIGN(const auto nodes,
               client_.items().search({has_mark("syncRootId", id_) + only_folders}, stop_));
  std::set<std::string> marked;
  std::vector<std::string> folders;
  for (const drive::Node& node : nodes) {
    marked.insert(node.id);
    if (node.entry.kind == Kind::folder) folders.push_back(node.id);
  }
  (void)http::for_each_index(folders.size(), stop_, [&](std::size_t index, const Cancel& stop) {
    return http::run_failure_in(
        client_.folders().children(folders[index], drive::Folders::kAnyTime, stop));
  });
  return marked;
}

Result<Resolved> SyncRoot::open() {
  STAGE_ASSIGN(root_, client_.call("GET", file_path(id_),
                                   {{"fields", "id,name,mimeType,trashed,driveId,appProperties"},
                                    drive::kAllDrives},
                                   "find root dir"));
  if (type_text(root_) != "dir") return failure("Provided root id is not a directory");
  if (id_ == "root") return failure("Provided root id is all of My Drive; make a folder in it");
  if (root_.text("/trashed") == "true") return failure("Provided root directory is in the trash");
  STAGE_ASSIGN(const drive::Node top, client_.folders().find("/", client_.cancel));
  return Resolved{"/", top.entry, "/", top.entry};
}

Status SyncRoot::mark(bool adopt) {
  if (!root_.text("/appProperties/syncRoot").empty()) return {};
  drive::Metadata marks;
  marks.field("appProperties/sync", "true").field("appProperties/syncRoot", "true");
  if (adopt) marks.field("appProperties/stageAdopted", std::to_string(wall_clock().seconds));
  const auto marked = client_.items().update(id_, marks, std::nullopt, client_.cancel);
  // A folder that was shared with us may take files and no marks.
  return marked || marked.is(ErrorKind::denied)
             ? Status{}
             : failed_to("update root directory", marked.error());
}

Result<bool> SyncRoot::is_synced(const std::string& path, bool adopt) {
  if (root_.text("/appProperties/syncRoot").empty()) return adopt;
  STAGE_ASSIGN(const drive::Node node, client_.folders().find(path, client_.cancel));
  STAGE_TRY(marked_.get());
  return marked_.get()->contains(node.id) ||
         drive::parse_moment(node.created).seconds <= root_.integer("/appProperties/stageAdopted");
}

Status list_sync_roots(const Line& line, Client& client) {
  STAGE_ASSIGN(
      const auto roots,
      client.search(has_mark("syncRoot", "true") + " and trashed = false", "id,name,createdTime"));
  Rows rows{{"Id", "Name", "Created"}};
  for (const Json& root : roots)
    rows.push_back({printable(root.text("/id")), printable(root.text("/name")),
                    time_text(root.text("/createdTime"))});
  client.print(table_text(std::move(rows), line));
  return {};
}

Status list_sync_content(const Line& line, Client& client) {
  SyncRoot root(line.operands[0], false, client);
  STAGE_TRY(root.open());
  Observer silent;
  const Filter all{.is_of_a_source = false, .read_ignore_files = false};
  STAGE_ASSIGN(
      const Tree tree,
      attempting("list files", scan_tree(client.transport, {"/", Entry{.kind = Kind::folder}}, all,
                                         silent, client.cancel)));
  // Only Drive knows its sort keys. What its search leaves out comes last.
  std::map<std::string, std::size_t> ranks;
  if (line.has("--order")) {
    STAGE_ASSIGN(const auto ordered, client.search(has_mark("syncRootId", line.operands[0]), "id",
                                                   line.text("--order")));
    for (const Json& file : ordered) ranks.emplace(file.text("/id"), ranks.size());
  }
  std::multimap<std::pair<std::size_t, std::string>, std::vector<std::string>> sorted;
  for (const auto& [path, entry, examined] : tree.found.read()) {
    if (!examined) return failure("Failed to list " + printable(path));
    if (path.empty() || is_within(path, backup::kOwnFolder)) continue;
    STAGE_ASSIGN(const drive::Node node, client.folders().find('/' + path, client.cancel));
    sorted.insert({{ranks.contains(node.id) ? ranks[node.id] : ranks.size(), lowercase(path)},
                   {printable(node.id), shortened(path, line.number("--path-width", 60)),
                    entry.kind == Kind::folder    ? "dir"
                    : entry.kind == Kind::special ? "doc"
                                                  : "bin",
                    size_text(entry.stamp.size, line.has("--bytes")),
                    local_text(entry.stamp.mtime.seconds)}});
  }
  Rows rows{{"Id", "Path", "Type", "Size", "Modified"}};
  for (auto& [key, row] : sorted) rows.push_back(std::move(row));
  client.print(table_text(std::move(rows), line));
  return {};
}

}  // namespace stage::cli::gdrive
