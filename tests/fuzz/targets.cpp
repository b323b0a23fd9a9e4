#include "tests/fuzz/targets.hpp"

#include <cstdio>
#include <cstdlib>

#include "age/payload.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/syntax/times.hpp"
#include "cluster/purge.hpp"
#include "cluster/reports.hpp"
#include "cron/timetable.hpp"
#include "places/landing.hpp"
#include "sync/formats/git.hpp"
#include "sync/formats/glimpse.hpp"
#include "sync/keys/job_key.hpp"
#include "sync/scan/ignore.hpp"
#include "sync/state/journal.hpp"
#include "sync/state/ledger_rows.hpp"
#include "sync/store/catalog.hpp"
#include "sync/sums/sum_list.hpp"
#include "transports/s3/object.hpp"
#include "transports/sftp/helper/messages.hpp"
#include "transports/sftp/lane.hpp"

namespace stage::fuzz {
namespace {

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", rule);
  std::abort();
}

template <class T>
void require_safe_message(const Result<T>& result) {
  if (!result)
    require(printable(result.error().sentence()) == result.error().sentence(),
            "errors are safe to print");
}

void sftp_replies(std::string_view bytes) {
  const auto post = std::make_shared<sftp::ReplyRouter>();
  const auto mailbox = std::make_shared<sftp::Mailbox>();
  post->reserve_ids(mailbox);
  for (const bool greeted : {false, true}) {
    sftp::Lane lane(post);
    if (greeted) lane.on_output({"\0\0\0\5\2\0\0\0\3", 9});
    lane.on_output(bytes.substr(0, bytes.size() / 2));
    lane.on_output(bytes.substr(bytes.size() / 2));
    require_safe_message(Status(lane.failure()));
  }
  if (bytes.size() < 5) return;
  sftp::Reply reply{std::string(bytes)};
  require_safe_message(reply.status());
  require_safe_message(reply.handle());
  require_safe_message(reply.entry());
  require_safe_message(reply.name());
  if (const auto entries = reply.entries())
    require(entries->size() < bytes.size(), "a count claims no memory");
  if (const auto data = reply.take_data())
    require(data->size() < bytes.size(), "data lies within its packet");
}

// The fuzzer would seldom get through zstd, so it is given the messages before that.
void helper_messages(std::string_view bytes) {
  namespace helper = sftp::helper;
  const std::string packed = squeezed(bytes);
  const auto entries = helper::entries_in(packed);
  require_safe_message(entries);
  for (const Entry& entry : entries ? *entries : Listing())
    require(is_plain_name(entry.name) && entry.kind <= Kind::special, "a name stays in its folder");
  require_safe_message(helper::summaries_in(packed, 1));
  for (const auto& file : helper::decoded<std::vector<helper::SmallWritten>>(bytes).value_or(
           std::vector<helper::SmallWritten>())) {
    const Status written = file.failure ? *file.failure : Status{};
    require_safe_message(written);
    require(!ends_the_run(written), "one file's failure does not end the run");
  }
  if (const auto writes = helper::decoded<std::vector<helper::SmallWrite>>(bytes))
    require(writes->size() < bytes.size(), "a count claims no memory");
  helper::decoded<std::vector<helper::SmallRead>>(bytes);
  helper::decoded<std::vector<helper::FileToSummarize>>(bytes);
  helper::decoded<helper::Splice>(bytes);
  helper::unpack<helper::FolderToList>(bytes);
}

void manifests(std::string_view bytes) {
  backup::Manifest manifest;
  const auto take_row = manifest.row_taker();
  for (const std::string_view line : split(bytes, '\n')) take_row(split(line, '\t'));
  for (const backup::History& history : backup::Catalog{{manifest}}.histories()) {
    require(history[0].path.empty() || is_plain_path(history[0].path), "paths stay inside");
    require(
        std::none_of(history.begin(), history.end() - 1, std::mem_fn(&backup::Version::is_live)),
        "only the last version is live");
  }
  const auto bytes_of = [](const backup::Manifest& written) {
    std::string all;
    const auto shape_of = [&written](backup::PackId pack) {
      return written.shapes.contains(pack) ? written.shapes.at(pack) : nullptr;
    };
    (void)written.write(shape_of, [&all](std::string_view more) {
      all += more;
      return Status{};
    });
    return all;
  };
  backup::Manifest again;
  TableReader reader(std::string(backup::kManifestFormat.kind), backup::kManifestFormat.version,
                     again.row_taker());
  require(reader.add(bytes_of(manifest)) && reader.finish(), "what is written can be read");
  require(bytes_of(again) == bytes_of(manifest), "and is the same");
  backup::PackId::parse(bytes);
  TableReader compressed("stage-snapshot", 1, [](const Row&) { return true; });
  require_safe_message(compressed.add(bytes));
}

void ledgers(std::string_view bytes) {
  for (const std::string_view line : split(bytes, '\n')) {
    if (const auto record = parse_record(split(line, '\t'), false)) {
      const std::string row = format_record(record->first, record->second, true);
      require(parse_record(split(row, '\t'), true) == record, "a record is written as it was read");
    }
    if (const auto partial = parse_partial(split(line, '\t')))
      require(is_plain_name(partial->second.temporary), "a temporary file stays in its folder");
  }
  require_safe_message(Journal::read_rows(bytes, [](const Row&) { return true; }));
}

void quota_reports(std::string_view bytes) {
  for (const cluster::QuotaRow& row : cluster::read_report(bytes).rows) {
    for (const cluster::Use& use : {row.bytes, row.files})
      require(use.used.value_or(0) >= 0 && use.limit.value_or(1) > 0, "figures make sense");
  }
  cluster::listed_below(bytes, {"/scratch"});
}

void places(std::string_view bytes) {
  const auto words = split(bytes, '\0');
  const std::string first(words[0]);
  const auto place = parse_place(first);
  require_safe_message(place);
  if (place)
    require(place->text() == first && !place->transport_path().empty(), "a place keeps its text");
  if (const auto into = parse_place(std::string(words.back())); place && into)
    require_safe_message(plan_landings({*place}, *into));
  require_safe_message(cli::parse_moment(first, cli::Edge::end, 1'800'000'000));
  require_safe_message(parse_size(first, 1));
  for (const auto read :
       {cron::Timetable::by_cron, cron::Timetable::every, cron::Timetable::daily_at}) {
    const auto timetable = read(first, 1'800'000'000);
    require_safe_message(timetable);
    if (timetable)
      require(timetable->next(1'800'000'000) > 1'800'000'000, "the next run lies ahead");
  }
}

void git_indexes(std::string_view bytes) {
  if (git::essence_of_index(bytes))
    require(bytes.starts_with("DIRC"), "only an index has an essence");
  if (const auto paths = git::paths_in_index(bytes))
    require(paths->size() < bytes.size(), "each path has an entry");
  require(git::objects_in("pack", bytes).size() <= bytes.size() / 20, "a count claims no memory");
}

void file_formats(std::string_view bytes) {
  Glimpse streamed(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += 1001) streamed.add(bytes.substr(at, 1001));
  Glimpse probed(bytes.size());
  for (auto next = probed.skip_ahead(); next.length > 0; next = probed.skip_ahead())
    probed.add(bytes.substr(next.offset, next.length));
  const Wholeness at_once = appearance_of(bytes).wholeness;
  require(streamed.appearance().wholeness == at_once && probed.appearance().wholeness == at_once,
          "how a file is read does not matter");
}

void ignore_rules(std::string_view bytes) {
  const auto parts = split(bytes, '\0');
  const std::string path = tidy_path(parts.back());
  if (!is_plain_path(path) || contains(parts[0], "\r")) return;
  require(IgnoreRules::parse(parts[0]).covers(path, false) ==
              IgnoreRules::parse(replaced(parts[0], '\n', "\r\n")).covers(path, false),
          "CRLF changes nothing");
}

void sum_lists(std::string_view bytes) {
  const auto list = SumList::parse(bytes, "SUMS");
  require_safe_message(list);
  if (!list) return;
  for (const auto& [sum, path] : list->lines) {
    const auto again = parse_sum_line(format_sum_line(sum.hex, path));
    require(again && again->sum == sum && tidy_path(again->path) == tidy_path(path),
            "a line is written as it was read");
  }
  FilesAtHand files{"data"};
  files.paths.insert(Digest::of("c"));
  require_safe_message(match_paths(*list, files));
}

void age_files(std::string_view bytes) {
  static const std::vector kKeys{*age::Identity::from(age::Secret(std::string(32, 'k')))};
  if (const auto header = age::parse_header(bytes))
    require(bytes.starts_with(header->text()), "a header has one spelling");
  const auto plain = age::decrypted(bytes, kKeys);
  require_safe_message(plain);
  require(!plain || *plain == "text\n", "only what was written opens");
  require_safe_message(age::identities_in(bytes));
  require_safe_message(age::Recipient::parse(bytes));
  require_safe_message(backup::JobKey::find_in(bytes));
}

void s3_listings(std::string_view bytes) {
  const s3::Call call{.answer = "ListBucketResult"};
  const s3::Reply reply({.status = 200, .body = std::string(bytes)}, call);
  if (const auto refusal = s3::read_refusal(reply, call, {}))
    require_safe_message(Status(refusal->error));
  for (const pugi::xml_node item : reply.root().children("Contents")) {
    const std::string key = reply.key_in(item, "Key");
    const auto name = s3::file_name_for(key);
    require(!name || is_plain_name(*name), "a key leads to a plain name, or to none");
    const auto again = s3::Key::of("/b/" + name.value_or(""));
    require(!name || !again || again->name == key, "a name leads back to its key");
    require(s3::Object::listed(item).entry.stamp.token != 0, "an object has a token");
  }
}

}  // namespace

const std::map<std::string, void (*)(std::string_view)>& targets() {
  static const std::map<std::string, void (*)(std::string_view)> kTargets{
      {"sftp", sftp_replies},      {"manifest", manifests},  {"ledger", ledgers},
      {"quota", quota_reports},    {"place", places},        {"ignore", ignore_rules},
      {"git-index", git_indexes},  {"format", file_formats}, {"sums", sum_lists},
      {"helper", helper_messages}, {"age", age_files},       {"s3", s3_listings}};
  return kTargets;
}

}  // namespace stage::fuzz
