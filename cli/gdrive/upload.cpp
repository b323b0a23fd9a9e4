#include "cli/gdrive/upload.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "cli/gdrive/sharing.hpp"
#include "cli/gdrive/transfer.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"

namespace stage::cli::gdrive {
namespace {

/// Makes the transport's root stand for the parent, and seem empty, so that what is sent is new.
void aim_at_parent(const Line& line, const std::string& name, bool guess_types, Client& client) {
  client.folders().pin(line.text("--parent", "root"), {});
  client.transport.drive().extra_metadata =
      [&line, name, guess_types](drive::Metadata& metadata, const std::string& path, Kind kind) {
        const bool is_top = parent_of(path) == "/";
        if (is_top) metadata.field("description", line.text("--description"));
        if (kind == Kind::file)
          metadata.field(
              "mimeType",
              line.text("--mime", guess_types ? media_type_of(is_top ? name : name_of(path)) : ""));
      };
}

Result<std::string> name_on_drive(const std::string& name) {
  if (is_plain_name(name)) return name;
  return usage_error("'" + printable(name) + "' cannot be a file's name");
}

Status report_upload(const char* verb, const std::string& name, Steady::time_point start,
                     const Line& line, Client& client) {
  STAGE_ASSIGN(const drive::Node file, client.folders().find('/' + name, client.cancel));
  const std::uint64_t size = file.entry.stamp.size;
  client.say("{} {} at {}, total {}", verb, printable(file.id), rate_text(size, start),
             size_text(size));
  return line.has("--share") ? share_with_anyone(file.id, client) : Status{};
}

Status upload_stream(int input, const std::string& name, const Line& line, Client& client) {
  const auto start = Steady::now();
  const std::string path = '/' + name;
  const WriteTarget target{.path = path,
                           .temporary = temporary_beside(path, writer_id("gdrive")),
                           .mtime = wall_clock()};
  const auto next = [input]() -> Result<std::string> {
    std::string data(256 * kKiB, '\0');
    const ssize_t got = ::read(input, data.data(), data.size());
    STAGE_TRY(checked(got));
    data.resize(got);
    return data;
  };
  STAGE_TRY(attempting("upload file", write_stream(client.transport, target, next, client.cancel)));
  return report_upload("Uploaded", name, start, line, client);
}

Status refuse_sync_parent(const Line& line, Client& client) {
  if (!line.has("--parent")) return {};
  const auto parent = client.file(line.text("--parent"), "appProperties");
  // Under the narrow scope even the top of My Drive cannot be looked at.
  if (!parent && line.text("--parent") != "root") return parent.error();
  if (!parent || parent->text("/appProperties/sync").empty()) return {};
  return failure(printable(line.text("--parent")) +
                 " is a sync directory, use 'sync upload' instead");
}

Status remove_original(const std::string& typed, const Resolved& sent, Client& client) {
  STAGE_ASSIGN(const Resolved now, local_place(typed, true, client));
  std::optional<Evidence> original = Checks::copied_away(now.path, *sent.entry, *now.entry);
  if (!original)
    return failure("Failed to delete file: " + printable(typed) + " has changed since it was sent");
  // Of a link, only the link goes.
  Transport& files = client.context.local;
  const std::string path = std::filesystem::absolute(typed);
  STAGE_ASSIGN(const Outcome named,
               attempting("delete file", apply_one(files, Change::inspect(path), client.cancel)));
  if (named.entry.kind == Kind::link) original = Checks::named_by_user(path, named.entry);
  STAGE_TRY(attempting("delete file", apply_one(files, Change::remove(*original), client.cancel)));
  client.say("Removed {}", printable(typed));
  return {};
}

Status send(const std::string& typed, const Resolved& source, const std::string& name,
            const Line& line, Client& client) {
  Transfer transfer(client, line, "upload file");
  transfer.subject = line.text("--parent") + line.operands[0];
  transfer.options.filter.follow_links = true;
  transfer.options.rules.time_of_copies = wall_clock();
  transfer.options.rules.overwrite = true;
  transfer.options.amend = [&](Run& run) {
    for (Step* step : in_walk_order(run.plan)) {
      if (!step->source || is_unseen(*step))
        leave_out(*step);
      else if (step->source_is(Kind::folder))
        transfer.announce(
            "Creating directory " + printable(step->path.empty() ? name : name_of(step->path)),
            step);
      else if (step->parent != nullptr)
        transfer.announce("Uploading " + printable(tidy_path(join_path(typed, step->path))), step);
      else if (step->destination)
        step->rule(Ruling::replace, run.rules);
    }
    return Status{};
  };
  STAGE_ASSIGN(const Resolved destination, pinned_place(name, client));
  return transfer.run_alone(client.context.local, client.transport, {{source, destination}});
}

}  // namespace

Status upload(const Line& line, Client& client) {
  for (const char* flag : {"--delete", "--share"}) {
    if (line.has("--recursive") && line.has(flag))
      return usage_error(std::string(flag) + " is not allowed for recursive uploads");
  }
  const std::string& typed = line.operands[0];
  STAGE_TRY(refuse_sync_parent(line, client));
  const auto start = Steady::now();
  // A pipe, such as /dev/stdin, has no path to resolve.
  std::error_code absent;
  const bool is_stream = std::filesystem::is_other(typed, absent);
  const Resolved pipe{typed, Entry{}};
  STAGE_ASSIGN(const Resolved source, is_stream ? pipe : local_place(typed, true, client));
  const bool is_folder = source.entry->kind == Kind::folder;
  if (is_folder && !line.has("--recursive"))
    return failure(fmt::format("'{}' is a directory, use --recursive to upload directories",
                               printable(base_name(typed, source))));
  STAGE_ASSIGN(const std::string name,
               name_on_drive(is_folder ? base_name(typed, source)
                                       : line.text("--name", base_name(typed, source))));
  if (line.text("--mime").starts_with("application/vnd.google-apps."))
    return usage_error("upload does not convert", "use gdrive import");
  aim_at_parent(line, name, true, client);
  if (!is_folder) client.say("Uploading {}", printable(typed));
  if (is_stream) {
    STAGE_ASSIGN(const Fd input, attempting("open file", open_file(typed, O_RDONLY)));
    return upload_stream(input.get(), name, line, client);
  }
  STAGE_TRY(send(typed, source, name, line, client));
  if (line.has("--recursive")) return {};
  STAGE_TRY(report_upload("Uploaded", name, start, line, client));
  return line.has("--delete") ? remove_original(typed, source, client) : Status{};
}

Status upload_input(const Line& line, Client& client) {
  STAGE_ASSIGN(const std::string name, name_on_drive(line.operands[0]));
  aim_at_parent(line, name, false, client);
  client.say("Uploading {}", printable(name));
  return upload_stream(STDIN_FILENO, name, line, client);
}

Status update(const Line& line, Client& client) {
  const std::string& typed = line.operands[1];
  const auto start = Steady::now();
  STAGE_ASSIGN(const Resolved source, local_place(typed, true, client));
  if (source.entry->kind != Kind::file)
    return failure("Failed to open file: " + printable(typed) + " is not a regular file");
  STAGE_ASSIGN(const std::string name,
               name_on_drive(line.text("--name", base_name(typed, source))));
  client.say("Uploading {}", printable(typed));
  STAGE_ASSIGN(const drive::Node file,
               attempting("upload file", client.items().get(line.operands[0], client.cancel)));
  if (file.entry.kind != Kind::file || file.trashed)
    return failure(fmt::format("Failed to upload file: '{}' is {}", printable(file.entry.name),
                               file.trashed ? "in the trash" : "not a file with content"));
  client.folders().pin("root", {file});
  client.transport.drive().extra_metadata = [&](drive::Metadata& metadata,
                                                const std::string& /*path*/, Kind /*kind*/) {
    metadata.field("description", line.text("--description"))
        .field("mimeType", line.text("--mime", media_type_of(name)));
  };
  STAGE_TRY(send(typed, source, file.entry.name, line, client));
  if (name != file.entry.name || line.has("--parent"))
    STAGE_TRY(attempting("upload file",
                         client.items().move(file, line.text("--parent", file.parent),
                                             drive::Metadata().name(name), client.cancel)));
  return report_upload("Updated", file.entry.name, start, line, client);
}

}  // namespace stage::cli::gdrive
