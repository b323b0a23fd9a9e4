#include "cli/gdrive/revisions.hpp"

#include <unistd.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/gdrive/transfer.hpp"
#include "sync/safety/checks.hpp"

namespace stage::cli::gdrive {
namespace {

constexpr std::uint64_t kRevisionRange = 16 * kMiB;

Result<Json> binary_revision(const Line& line, const char* what_is_refused, Client& client) {
  STAGE_ASSIGN(
      Json revision,
      client.call("GET", file_path(line.operands[0], "revisions", line.operands[1]),
                  {{"fields", "originalFilename,size,md5Checksum,keepForever"}}, "get revision"));
  if (revision.text("/originalFilename").empty())
    return failure(std::string(what_is_refused) + " is not supported for this file type");
  return revision;
}

/// Drive gives or deletes an old revision only once it is marked so, and that cannot be undone.
Status keep_forever(const Line& line, Client& client) {
  STAGE_TRY(client.call("PATCH", file_path(line.operands[0], "revisions", line.operands[1]), {},
                        "pin revision", Json().flag("/keepForever", true)));
  return {};
}

}  // namespace

Status list_revisions(const Line& line, Client& client) {
  STAGE_ASSIGN(const auto revisions,
               client.pages(file_path(line.operands[0], "revisions"), {}, "revisions",
                            "id,keepForever,size,modifiedTime,originalFilename", "list revisions"));
  Rows rows{{"Id", "Name", "Size", "Modified", "KeepForever"}};
  for (const Json& revision : revisions) {
    rows.push_back({printable(revision.text("/id")),
                    shortened(revision.text("/originalFilename"), line.number("--name-width", 40)),
                    size_text(revision.integer("/size"), line.has("--bytes")),
                    time_text(revision.text("/modifiedTime")),
                    truth_text(revision.text("/keepForever"))});
  }
  client.print(table_text(std::move(rows), line));
  return {};
}

Status download_revision(const Line& line, Client& client) {
  STAGE_ASSIGN(const Json revision, binary_revision(line, "Download", client));
  const auto start = Steady::now();
  const std::uint64_t size = revision.integer("/size").value_or(0);
  const std::string url = drive::api_url(
      "drive/v3/" + file_path(line.operands[0], "revisions", line.operands[1]), {{"alt", "media"}});
  if (revision.text("/keepForever") != "true" && size > 0 &&
      client.items().read_from(url, 0, 1, client.cancel).is(ErrorKind::denied)) {
    STAGE_TRY(keep_forever(line, client));
    client.context.console.note(
        "Drive gives only revisions that are marked Keep Forever, so this one now is");
  }
  Md5 sum;
  std::uint64_t offset = 0;
  const auto next = [&]() -> Result<std::string> {
    if (offset == size)
      return sum.finish_hex() == revision.text("/md5Checksum")
                 ? Result(std::string())
                 : failure("what came does not match Drive's checksum");
    STAGE_ASSIGN(std::string data,
                 client.items().read_from(url, offset, std::min(kRevisionRange, size - offset),
                                          client.cancel));
    sum.add(data);
    offset += data.size();
    return data;
  };
  while (line.has("--stdout")) {
    STAGE_ASSIGN(const std::string data, attempting("download file", next()));
    if (data.empty()) return {};
    STAGE_TRY(attempting("save file", write_all(STDOUT_FILENO, data)));
  }
  const std::string name = drive::as_file_name(revision.text("/originalFilename"));
  const std::string path = tidy_path(join_path(line.text("--path"), name));
  client.say("Downloading {} -> {}", printable(name), printable(path));
  STAGE_TRY(save_stream(path, line.has("--force"), next, client));
  client.say("Download complete, rate: {}, total size: {}", rate_text(size, start),
             size_text(size));
  return {};
}

Status erase_revision(const Line& line, Client& client) {
  STAGE_ASSIGN(const Json revision, binary_revision(line, "Deleting revisions", client));
  const Evidence named = Checks::named_by_user(line.operands[1]);
  const Status erased = client.erase_revision(line.operands[0], named);
  if (erased.is(ErrorKind::denied) && revision.text("/keepForever") != "true") {
    STAGE_TRY(keep_forever(line, client));
    STAGE_TRY(client.erase_revision(line.operands[0], named));
  } else {
    STAGE_TRY(erased);
  }
  client.say("Deleted revision '{}'", printable(line.operands[1]));
  return {};
}

}  // namespace stage::cli::gdrive
