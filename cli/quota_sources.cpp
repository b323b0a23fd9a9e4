#include "cli/quota_sources.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <future>

#include "base/files.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "cli/drives.hpp"

namespace stage::cli {
namespace {

void take_report(const cluster::QuotaReport& report, std::string_view text, QuotaAnswer& answer) {
  answer.rows = report.rows;
  answer.unread = report.unread;
  if (report.recognised) return;
  for (const std::string_view line : saved_lines(trimmed(text))) {
    if (!line.empty()) answer.unread.emplace_back(line);
  }
}

Status ask_place(Transport& place, QuotaAnswer& answer, const Cancel& cancel) {
  STAGE_ASSIGN(const AccountQuota quota, place.quota(cancel));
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
      return used + free == 0 ? cluster::Use{} : cluster::Use{used, used + free};
    };
    answer.rows.push_back({folder->path, "filesystem", "",
                           use(space->bytes_used, space->bytes_free),
                           use(space->files_used, space->files_free)});
  }
  return {};
}

Status ask_machine(const std::string& host, Transport& place, QuotaAnswer& answer,
                   const Context& context) {
  STAGE_ASSIGN(
      const cluster::Inquiry inquiry,
      cluster::inquire(place.shell(), site_for(context, host, place), "", true,
                       2 * context.timeout.value_or(ssh::kUsualTimeout), context.interrupted));
  take_report(inquiry.report, inquiry.output, answer);
  if (!answer.rows.empty()) return {};
  STAGE_TRY(
      add_free_space(place, host.empty() ? environment("HOME") : ".", answer, context.interrupted));
  if (answer.rows.empty())
    return Error{ErrorKind::failed,
                 why_no_quota(inquiry) + ", and it does not tell its free space"};
  answer.notes.push_back(why_no_quota(inquiry) +
                         ", so this is the whole file system's space, and not your quota");
  return {};
}

}  // namespace

std::string why_no_quota(const cluster::Inquiry& inquiry) {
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
  const cluster::QuotaReport report = cluster::read_report(*text);
  take_report(report, *text, answer);
  if (report.recognised && report.rows.empty())
    answer.notes.emplace_back("the report names no quota");
  return answer;
}

std::vector<QuotaAnswer> ask_for_quotas(const std::vector<std::string>& names, Context& context) {
  std::vector<QuotaAnswer> answers(names.size());
  std::vector<std::future<Status>> asking;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& name = names[i];
    QuotaAnswer& answer = answers[i];
    answer.where = name.empty() ? "this machine" : name;
    // Opening these makes no request, and is for one thread only.
    const bool is_host = is_ssh_host(context.config, name);
    const Result<Transport*> opened = is_host ? nullptr : context.open({name});
    asking.push_back(
        std::async(std::launch::async, [&name, &answer, &context, is_host, opened]() -> Status {
          STAGE_TRY(opened);
          if (!is_host && (*opened)->capabilities().reports_quota)
            return ask_place(**opened, answer, context.interrupted);
          if (!is_host) return ask_machine(name, **opened, answer, context);
          STAGE_ASSIGN(const auto host, context.transport_to(name));
          STAGE_TRY(host->connect(context.interrupted));
          return ask_machine(name, *host, answer, context);
        }));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const Status asked = asking[i].get(); !asked) answers[i].failure = asked.error();
  }
  return answers;
}

}  // namespace stage::cli
