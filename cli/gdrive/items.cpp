#include "cli/gdrive/items.hpp"

#include <fmt/ranges.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/safety/checks.hpp"

namespace stage::cli::gdrive {
namespace {

/// Follows first parents, and asks for each folder once.
class PathFinder {
public:
  explicit PathFinder(Client& client) : client_(client) {}

  Result<std::string> path_of(const Json& file) {
    STAGE_ASSIGN(const std::string folder, folder_path(file.text("/parents/0")));
    return join_path(folder, file.text("/name"));
  }

private:
  Result<std::string> folder_path(const std::string& id) {
    if (id.empty() || !paths_.try_emplace(id).second) return paths_[id];
    const auto folder = client_.file(id, "id,name,parents");
    // The path starts below the top, or below what this login may see.
    if (folder.is(ErrorKind::not_found) || (folder && folder->text("/parents/0").empty()))
      return std::string();
    STAGE_TRY(folder);
    STAGE_ASSIGN(const std::string path, path_of(*folder));
    return paths_[id] = path;
  }

  Client& client_;
  std::map<std::string, std::string> paths_;
};

}  // namespace

Status list(const Line& line, Client& client) {
  STAGE_ASSIGN(const auto files,
               client.search(line.text("--query", "trashed = false and 'me' in owners"),
                             "id,name,md5Checksum,mimeType,size,createdTime,parents",
                             line.text("--order"), line.number("--max", 30)));
  PathFinder finder(client);
  Rows rows{{"Id", "Name", "Type", "Size", "Created"}};
  for (const Json& file : files) {
    STAGE_ASSIGN(const std::string name,
                 line.has("--absolute") ? finder.path_of(file) : file.text("/name"));
    rows.push_back({printable(file.text("/id")), shortened(name, line.number("--name-width", 40)),
                    type_text(file), size_text(file.integer("/size"), line.has("--bytes")),
                    time_text(file.text("/createdTime"))});
  }
  client.print(table_text(std::move(rows), line));
  return {};
}

Status info(const Line& line, Client& client) {
  STAGE_ASSIGN(const Json file,
               client.file(line.operands[0],
                           "id,name,size,createdTime,modifiedTime,md5Checksum,mimeType,parents,"
                           "shared,description,webContentLink,webViewLink"));
  STAGE_ASSIGN(const std::string path, PathFinder(client).path_of(file));
  std::vector<std::string> parents;
  for (const Json& parent : file.items("/parents")) parents.push_back(parent.text(""));
  for (const auto& [key, value] : {std::pair{"Id", file.text("/id")},
                                   {"Name", file.text("/name")},
                                   {"Path", path},
                                   {"Description", file.text("/description")},
                                   {"Mime", file.text("/mimeType")},
                                   {"Size", size_text(file.integer("/size"), line.has("--bytes"))},
                                   {"Created", time_text(file.text("/createdTime"))},
                                   {"Modified", time_text(file.text("/modifiedTime"))},
                                   {"Md5sum", file.text("/md5Checksum")},
                                   {"Shared", truth_text(file.text("/shared"))},
                                   {"Parents", fmt::to_string(fmt::join(parents, ", "))},
                                   {"ViewUrl", file.text("/webViewLink")},
                                   {"DownloadUrl", file.text("/webContentLink")}}) {
    if (!value.empty()) client.say("{}: {}", key, printable(value));
  }
  return {};
}

Status make_directory(const Line& line, Client& client) {
  drive::Metadata folder =
      drive::Metadata::of_new(line.text("--parent", "root"), line.operands[0]).folder();
  folder.field("description", line.text("--description"));
  STAGE_ASSIGN(
      const drive::Node made,
      attempting("create directory", client.items().create(folder, std::nullopt, client.cancel)));
  client.say("Directory {} created", printable(made.id));
  return {};
}

Status erase(const Line& line, Client& client) {
  STAGE_ASSIGN(const Json file, client.file(line.operands[0], "id,name,mimeType"));
  const std::string name = printable(file.text("/name"));
  if (type_text(file) == "dir" && !line.has("--recursive"))
    return failure(
        fmt::format("'{}' is a directory, use the 'recursive' flag to delete directories", name));
  STAGE_TRY(client.erase(Checks::named_by_user(file.text("/id"))));
  client.say("Deleted '{}'", name);
  return {};
}

}  // namespace stage::cli::gdrive
