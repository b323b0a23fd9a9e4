#include "cluster/quotas.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::cluster {
namespace {

void take_report(const QuotaReport& report, std::string_view text, QuotaAnswer& answer) {
  answer.rows = report.rows;
  answer.unread = report.unread;
  if (report.recognised) return;
  for (const std::string_view line : saved_lines(trimmed(text))) {
    if (!line.empty()) answer.unread.emplace_back(line);
  }
}

Status ask_place(Transport& place, QuotaAnswer& answer, const Cancel& cancel) {
  STAGE_ASSIGN(const AccountQuota quota, place.quota("/", cancel));
  if (quota.used || !quota.unrelated)
    answer.rows = {{answer.where + ':', "user", quota.user, {quota.used, quota.limit}}};
  answer.bytes_in_trash = quota.in_trash;
  if (quota.in_trash)
    answer.notes.push_back(format_bytes(*quota.in_trash) + " of that is in the trash");
  if (quota.unrelated) answer.notes.push_back(*quota.unrelated);
  return {};
}

Status add_free_space(Transport& place, const std::string& home, QuotaAnswer& answer,
                      const Cancel& cancel) {
  STAGE_ASSIGN(const auto folders,
               place.resolve({home, join_path(home, "scratch"), "/scratch", "/project"}, cancel));
  std::set<std::uint64_t> seen;
  for (const Result<Resolved>& folder : folders) {
    const auto space = folder && folder->entry ? place.space(folder->path, cancel) : Error{};
    if (!space || !seen.insert(space->id).second) continue;
    const auto use = [](std::uint64_t used, std::uint64_t free) {
      return used + free == 0 ? Use{} : Use{used, used + free};
    };
    answer.rows.push_back({folder->path, "filesystem", "",
                           use(space->bytes_used, space->bytes_free),
                           use(space->files_used, space->files_free)});
  }
  return {};
}

Status ask_machine(Transport& place, const Site* site, Millis timeout, QuotaAnswer& answer,
                   const Cancel& cancel) {
  STAGE_ASSIGN(const Inquiry inquiry,
               inquire(place.shell(), site, "", /*as_login=*/true, 2 * timeout, cancel));
  take_report(inquiry.report, inquiry.output, answer);
  if (!answer.rows.empty()) return {};
  STAGE_TRY(add_free_space(place, place.capabilities().local ? environment("HOME") : ".", answer,
                           cancel));
  if (answer.rows.empty())
    return Error{ErrorKind::failed,
                 why_no_quota(inquiry) + ", and it does not tell its free space"};
  answer.notes.push_back(why_no_quota(inquiry) +
                         ", so this is the whole file system's space, and not your quota");
  return {};
}

}  // namespace

std::string why_no_quota(const Inquiry& inquiry) {
  if (inquiry.timed_out) return "from its quota tool, " + inquiry.refusal;
  if (!inquiry.shell_allowed)
    return "commands are not allowed" +
           (inquiry.refusal.empty() ? "" : " (" + inquiry.refusal + ")");
  if (inquiry.tools.empty()) return "no quota tool was found";
  return printable(inquiry.tools[0]) + (inquiry.report.recognised || inquiry.output.empty()
                                            ? " reports no quota"
                                            : " gave no report that can be read");
}

QuotaAnswer quota_in_file(const std::string& path) {
  QuotaAnswer answer;
  const std::string shown = path == "-" ? "the input" : printable(path);
  const auto text = path == "-" ? read_to_end(STDIN_FILENO, kMiB) : read_file(path, kMiB);
  if (!text || trimmed(*text).empty()) {
    answer.failure = usage_error(text ? shown + " is empty"
                                      : text.error().within("cannot read " + shown).message);
    return answer;
  }
  if (is_utf16(*text)) {
    answer.failure = usage_error(shown + " is in UTF-16", "save it as UTF-8");
    return answer;
  }
  const QuotaReport report = read_report(*text);
  take_report(report, *text, answer);
  if (report.recognised && report.rows.empty())
    answer.notes.emplace_back("the report names no quota");
  return answer;
}

Status ask_for_quota(Transport& place, const Site* site, Millis timeout, QuotaAnswer& answer,
                     const Cancel& cancel) {
  if (place.capabilities().reports_quota) return ask_place(place, answer, cancel);
  return ask_machine(place, site, timeout, answer, cancel);
}

std::vector<QuotaRow> limits_on(const SiteFolder& folder, Millis patience, const Cancel& cancel) {
  if (!folder.transport.capabilities().reports_quota)
    return quota_rows_of(folder, patience, cancel);
  const auto quota = folder.transport.quota(folder.root.path, cancel);
  if (!quota || quota->unrelated) return {};
  return {{quota->title, "user", quota->user, {quota->used, quota->limit}}};
}

Json as_json(const QuotaRow& row) {
  Json item;
  for (const auto& [key, text] :
       {std::pair{"filesystem", &row.filesystem}, {"scope", &row.scope}, {"name", &row.name}})
    item.text(key, text->empty() ? std::nullopt : std::optional(*text));
  return item.integer("bytes_used", row.bytes.used)
      .integer("bytes_limit", row.bytes.limit)
      .integer("files_used", row.files.used)
      .integer("files_limit", row.files.limit);
}

std::string label_of(const QuotaRow& row) {
  const std::string owner(trimmed(row.scope + ' ' + row.name));
  return printable(trimmed(row.filesystem + (owner.empty() ? "" : " (" + owner + ")")));
}

}  // namespace stage::cluster
