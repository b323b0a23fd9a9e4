#include "cli/gdrive/download.hpp"

#include <unistd.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/gdrive/transfer.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage::cli::gdrive {
namespace {

/// Fetches items of different names into --path. Gives how many files it did not skip.
Result<std::size_t> fetch(const std::vector<drive::Node>& nodes, const Line& line, Client& client) {
  client.folders().pin("root", nodes);
  Transfer transfer(client, line, "download file");
  std::vector<Mapping> mappings;
  for (const drive::Node& node : nodes) {
    const std::string& name = node.entry.name;
    STAGE_ASSIGN(Resolved source, pinned_place(name, client));
    // Only the folder's links are followed, as the name is Drive's.
    STAGE_ASSIGN(const Resolved folder, local_place(line.text("--path", "."), false, client));
    Resolved destination = folder;
    destination.path = join_path(folder.path, name);
    if (folder.entry) {
      const auto there =
          apply_one(client.context.local, Change::inspect(destination.path), client.cancel);
      destination = {destination.path, there ? std::optional(there->entry) : std::nullopt,
                     folder.path, *folder.entry};
    }
    mappings.push_back({std::move(source), std::move(destination), name});
    transfer.subject += node.id;
  }
  std::size_t fetched = 0;
  transfer.options.rules.time_of_copies = wall_clock();
  transfer.options.rules.always_replace = true;
  transfer.options.amend = [&](Run& run) -> Status {
    for (Step* step : in_walk_order(run.plan)) {
      if (!step->source || is_unseen(*step)) leave_out(*step);
      if (!step->source_is(Kind::file) || step->is_dropped() || step->is(Verdict::conflict_kind))
        continue;
      const std::string saved =
          printable(tidy_path(join_path(line.text("--path"), shown_path(*step))));
      const std::string text =
          fmt::format("Downloading {} -> {}", printable(step->source->name), saved);
      if (step->destination && line.has("--skip")) {
        transfer.announce(fmt::format("{}\nFile '{}' already exists, skipping", text, saved));
        leave_out(*step);
      } else if (step->destination && !line.has("--force")) {
        return transfer.refuse(
            fmt::format("{}\nFile '{}' already exists, use --force to overwrite or --skip to skip",
                        text, saved));
      } else {
        transfer.announce(text, step->parent == nullptr && nodes.size() == 1 ? nullptr : step);
        ++fetched;
      }
    }
    return {};
  };
  transfer.options.durable = line.has("--delete");
  STAGE_TRY(transfer.run_alone(client.transport, client.context.local, std::move(mappings)));
  return fetched;
}

Status print_content(const drive::Node& file, Client& client) {
  client.folders().pin("root", {file});
  Status written;
  const auto take = [&](const std::string& data) {
    return static_cast<bool>(written = write_all(STDOUT_FILENO, data));
  };
  const Status read =
      read_through(client.transport, {0, '/' + file.entry.name, file.entry}, take, client.cancel);
  return attempting("download file", written ? read : written);
}

Status remove_fetched(const drive::Node& file, Client& client) {
  STAGE_ASSIGN(const drive::Node now, client.node(file.id));
  const auto original = Checks::copied_away(file.id, file.entry, now.entry);
  if (!original)
    return failure("Failed to delete file: it has changed on Drive since it was fetched");
  return client.erase(*original);
}

}  // namespace

Status download(const Line& line, Client& client) {
  if (line.has("--recursive") && line.has("--delete"))
    return usage_error("--delete is not allowed for recursive downloads");
  STAGE_ASSIGN(const drive::Node file, client.node(line.operands[0]));
  const std::string name = printable(file.entry.name);
  if (file.entry.kind == Kind::folder && !line.has("--recursive"))
    return failure(
        fmt::format("'{}' is a directory, use --recursive to download directories", name));
  if (file.entry.kind == Kind::special && !line.has("--recursive"))
    return failure(fmt::format(
        "'{}' is a google document and must be exported, see the export command", name));
  if (line.has("--stdout") && file.entry.kind == Kind::file) {
    STAGE_TRY(print_content(file, client));
    return line.has("--delete") ? remove_fetched(file, client) : Status{};
  }
  const auto start = Steady::now();
  STAGE_ASSIGN(const std::size_t fetched, fetch({file}, line, client));
  if (line.has("--recursive")) return {};
  const std::uint64_t size = fetched == 0 ? 0 : file.entry.stamp.size;
  client.say("Downloaded {} at {}, total {}", printable(file.id), rate_text(size, start),
             size_text(size));
  if (!line.has("--delete") || fetched == 0) return {};
  STAGE_TRY(remove_fetched(file, client));
  client.say("Removed {}", printable(file.id));
  return {};
}

Status download_matches(const Line& line, Client& client) {
  STAGE_ASSIGN(const auto matches, client.search(line.operands[0], drive::kNodeFields));
  // Items of one name are fetched in separate rounds, so that a later one finds the name taken.
  std::vector<std::vector<drive::Node>> rounds;
  std::map<std::string, std::size_t> namesakes;
  for (const Json& match : matches) {
    drive::Node node = drive::Node::from(match);
    if (node.entry.kind != Kind::file &&
        (node.entry.kind != Kind::folder || !line.has("--recursive")))
      continue;
    const std::size_t round = namesakes[node.entry.name]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].push_back(std::move(node));
  }
  for (const auto& nodes : rounds) STAGE_TRY(fetch(nodes, line, client));
  return {};
}

}  // namespace stage::cli::gdrive
