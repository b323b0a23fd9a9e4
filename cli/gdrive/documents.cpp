#include "cli/gdrive/documents.hpp"

#include <fmt/ranges.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/gdrive/transfer.hpp"

namespace stage::cli::gdrive {
namespace {

/// Google converts nothing larger.
constexpr std::size_t kLargestImport = 100 * kMiB;

std::string usual_export_type(const std::string& type) {
  for (const auto& [kind, exported] : {std::pair{".document", "application/pdf"},
                                       {".presentation", "application/pdf"},
                                       {".spreadsheet", "text/csv"},
                                       {".drawing", "image/svg+xml"},
                                       {".form", "application/zip"},
                                       {".script", "application/vnd.google-apps.script+json"}}) {
    if (type == std::string("application/vnd.google-apps") + kind) return exported;
  }
  return "";
}

/// What Drive can turn `type` into.
Result<std::vector<std::string>> conversions_of(const std::string& type, const std::string& field,
                                                Client& client) {
  STAGE_ASSIGN(const Json account, client.call("GET", "about", {{"fields", field}}, "get about"));
  return account.lists('/' + field)[type];
}

}  // namespace

Status import_document(const Line& line, Client& client) {
  const std::string& path = line.operands[0];
  const std::string type(trimmed(split(line.text("--mime", media_type_of(name_of(path))), ';')[0]));
  if (type.empty()) return failure("Could not determine mime type of file, use --mime");
  STAGE_ASSIGN(const auto targets, conversions_of(type, "importFormats", client));
  if (targets.empty())
    return failure(fmt::format("Mime type '{}' is not supported for import", printable(type)));
  STAGE_ASSIGN(const std::string content,
               attempting("open file " + printable(path), read_file(path, kLargestImport)));
  const std::string parent = line.text("--parent", "root");
  STAGE_ASSIGN(
      const drive::Node made,
      attempting(
          "upload file",
          client.items().convert(
              parent, drive::Metadata::of_new(parent, name_of(path)).field("mimeType", targets[0]),
              type, content, client.cancel)));
  client.say("Imported {} with mime type: '{}'", printable(made.id), printable(targets[0]));
  return {};
}

Status export_document(const Line& line, Client& client) {
  STAGE_ASSIGN(const Json file, client.file(line.operands[0], "name,mimeType"));
  const std::string own_type = file.text("/mimeType");
  if (line.has("--print-mimes")) {
    STAGE_ASSIGN(const auto types, conversions_of(own_type, "exportFormats", client));
    if (types.empty())
      return failure(fmt::format("File with type '{}' cannot be exported", printable(own_type)));
    client.say("Available mime types: {}", printable(fmt::to_string(fmt::join(types, ", "))));
    return {};
  }
  const std::string type = line.text("--mime", usual_export_type(own_type));
  if (type.empty())
    return failure(fmt::format(
        "File with type '{}' does not have a default export mime, and can probably not be exported",
        printable(own_type)));
  const http::Request request{
      .url = drive::api_url("drive/v3/" + file_path(line.operands[0], "export"),
                            {{"mimeType", type}})};
  STAGE_ASSIGN(http::Response response,
               attempting("download file", client.items().api().call(request, client.cancel)));
  const std::string name = drive::as_file_name(file.text("/name") + extension_for(type));
  STAGE_TRY(save_stream(
      name, line.has("--force"),
      [&]() -> Result<std::string> { return std::exchange(response.body, ""); }, client));
  client.say("Exported '{}' with mime type: '{}'", printable(name), printable(type));
  return {};
}

}  // namespace stage::cli::gdrive
