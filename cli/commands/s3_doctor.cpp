#include "cli/commands/s3_doctor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/safety/checks.hpp"
#include "sync/scan/walk.hpp"
#include "transports/s3/s3_transport.hpp"

namespace stage::cli {
namespace {

/// Writes, reads and removes a few objects, by the calls that a real run makes.
class StoreTrial {
public:
  StoreTrial(s3::S3Transport& place, const std::string& folder, Findings& findings,
             const Cancel& cancel)
      : place_(place),
        folder_(join_path(folder, "stage-doctor-" + random_hex(8))),
        findings_(findings),
        cancel_(cancel) {}

  Status run() {
    Status tried = try_all();
    if (written_.empty()) return tried;
    const Cancel unstoppable;
    Status removed;
    for (const std::string& path : written_) {
      const auto gone = apply_one(place_, Change::remove(Checks::named_by_user(path)), unstoppable);
      if (!gone) removed = gone.error().with_hint("remove " + printable(folder_) + " by hand");
    }
    return first_cause(tried, report("deleting", "what was written here is removed", removed));
  }

private:
  static constexpr std::string_view kOddName = "it's a+b \xc3\xa9&.txt";
  static constexpr std::string_view kText = "what stage doctor wrote\n";
  static constexpr Time kWhen{1'000'000'000, 500};
  static constexpr std::uint16_t kMode = 0640;

  Status try_all() {
    STAGE_TRY(report("upload", "an object can be written", write(kOddName, kText)));
    if (written_.empty()) return {};
    STAGE_TRY(report("listing", "it shows at once, with its name, time and mode", list()));
    STAGE_TRY(report("download", "it comes back as it was", read(kOddName, kText)));
    STAGE_TRY(report("parts", "a large file goes up in parts", send_parts()));
    STAGE_TRY(report("lock", "only one writer can take a name", lock()));
    STAGE_TRY(report("copy", "the server copies an object by itself", copy()));
    const bool heeds = place_.store().conditions == s3::Store::Conditions::heeded;
    findings_.add("conditions", Health::ok,
                  heeds ? "If-None-Match is heeded"
                        : "If-None-Match is not heeded, so each new file takes one more request");
    return {};
  }

  Status report(const char* check, const char* claim, const Status& outcome) {
    if (ends_the_run(outcome)) return outcome;
    if (outcome) {
      findings_.add(check, Health::ok, claim);
    } else {
      const Error& cause = outcome.error();
      findings_.add(check, Health::failed, cause.message,
                    cause.kind == ErrorKind::denied ? "ask for keys or a policy that allow this"
                    : cause.hint.empty()            ? "stage relies on this, so please report it"
                                                    : cause.hint);
    }
    return {};
  }

  Status write(std::string_view name, std::string_view content, bool exclusive = false) {
    const std::string path = join_path(folder_, name);
    STAGE_TRY(write_whole(place_,
                          {.path = path,
                           .temporary = temporary_beside(path, writer_id("doctor")),
                           .mode = kMode,
                           .mtime = kWhen,
                           .exclusive = exclusive},
                          content, cancel_));
    written_.insert(path);
    return {};
  }

  Status read(std::string_view name, std::string_view content) {
    STAGE_ASSIGN(const std::string back,
                 read_whole(place_, join_path(folder_, name), content.size(), cancel_));
    return back == content ? Status{} : Error{ErrorKind::failed, "other bytes came back"};
  }

  Status list() {
    STAGE_ASSIGN(const auto listing, list_folder(place_, folder_, cancel_));
    STAGE_TRY(listing);
    const Entry* file = find_entry(*listing, kOddName);
    if (file != nullptr && file->mode == kMode && file->stamp.mtime == kWhen) return {};
    return Error{ErrorKind::failed, "a new object is not listed as it was written"};
  }

  Status send_parts() {
    const std::string content = secure_random(s3::Multipart::part_size_for(0) + 1);
    STAGE_TRY(write("parts", content));
    return read("parts", content);
  }

  Status lock() {
    const Status first = write("lock", "first", /*exclusive=*/true);
    if (first.is(ErrorKind::changed))
      return Error{ErrorKind::failed, "the server does not list an upload that was just begun"};
    STAGE_TRY(first);
    const Status second = write("lock", "second", /*exclusive=*/true);
    if (second.is(ErrorKind::changed)) return {};
    return second ? Error{ErrorKind::failed, "a second writer took it too"} : second;
  }

  Status copy() {
    const std::string twin = join_path(folder_, "copy");
    STAGE_TRY(apply_one(place_, Change::hard_link(join_path(folder_, kOddName), twin), cancel_));
    written_.insert(twin);
    return read("copy", kText);
  }

  s3::S3Transport& place_;
  const std::string folder_;
  Findings& findings_;
  const Cancel& cancel_;
  std::set<std::string> written_;
};

void report_keys(const s3::Settings& settings, Findings& findings) {
  const std::string found = fmt::format("from {}, for {}", settings.origin,
                                        printable(settings.endpoint_in(settings.region).text()));
  if (settings.keys_are_variables)
    return findings.add("keys", Health::warning, found + "; a scheduled job has no variables",
                        "put them in a profile in ~/.aws/credentials");
  if (!settings.keys.token.empty() && !settings.keys_are_renewed)
    return findings.add("keys", Health::warning, found + "; they will expire",
                        "for a scheduled job, use keys that last");
  findings.add("keys", Health::ok, found);
}

/// What takes room unseen. A server that does not say is taken to have neither.
void report_hidden_room(s3::Api& api, const s3::Key& bucket, Findings& findings,
                        const Cancel& cancel) {
  const auto versioning = api.call({.method = "GET",
                                    .key = bucket,
                                    .query = {{"versioning", ""}},
                                    .answer = "VersioningConfiguration"},
                                   cancel);
  if (versioning && versioning->text("Status") == "Enabled")
    findings.add("versions", Health::warning,
                 "the bucket keeps what is replaced or deleted, so a prune frees nothing",
                 "give it a lifecycle rule that expires noncurrent versions");
  const auto uploads = s3::Multipart::unfinished(api, bucket, cancel);
  const auto is_old = [](const s3::Multipart::Unfinished& upload) { return upload.age > kDay; };
  if (const auto count = uploads ? std::ranges::count_if(*uploads, is_old) : 0; count > 0)
    findings.add("uploads", Health::warning,
                 "room is held by " + counted(count, "unfinished upload") + " older than a day",
                 "rerun the command that was stopped, or give the bucket a lifecycle rule that "
                 "aborts incomplete uploads");
}

}  // namespace

Result<ExitCode> examine_store(const Place& folder, Findings& findings, Context& context) {
  const auto fail = [&findings](const char* check, const Error& cause) -> Result<ExitCode> {
    if (cause.kind == ErrorKind::cancelled) return cause;
    findings.add(check, Health::failed, cause.message,
                 cause.hint.empty() ? "check the bucket's name, and whose it is" : cause.hint);
    return ExitCode::no_link;
  };
  const auto opened = context.places.open(folder);
  if (!opened) return fail("keys", opened.error());
  auto& place = static_cast<s3::S3Transport&>(**opened);
  s3::Api& api = place.store().api;
  report_keys(api.settings, findings);

  const auto found = place.resolve({folder.transport_path()}, context.interrupted);
  if (!found) return fail(found.is(ErrorKind::login) ? "login" : "route", found.error());
  if (!(*found)[0]) return fail("bucket", (*found)[0].error());
  const Resolved& root = *(*found)[0];
  STAGE_ASSIGN(const s3::Key key, s3::Key::of(root.path));
  if (key.bucket.empty())
    return usage_error("name a bucket too", "write " + printable(folder.prefix) + "BUCKET");
  api.settings.endpoint_in(api.settings.region).scheme == "https"
      ? findings.add("route", Health::ok, "over HTTPS")
      : findings.add("route", Health::warning, "over plain HTTP, which others can read and change",
                     "use the endpoint's https:// address");
  findings.add("bucket", Health::ok, printable(key.bucket) + " can be listed");

  const bool is_a_file = root.entry && root.entry->kind != Kind::folder;
  STAGE_TRY(StoreTrial(place, is_a_file ? root.ancestor : root.path, findings, context.interrupted)
                .run());
  report_hidden_room(api, {key.bucket}, findings, context.interrupted);
  return findings.has_failure() ? ExitCode::incomplete : ExitCode::done;
}

}  // namespace stage::cli
