#include "cli/quota_watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/plan/modes.hpp"

namespace stage::cli {
namespace {

using cluster::QuotaRow;
using cluster::Use;

constexpr std::uint64_t kFilesOfAShard = 2;
constexpr Millis kLongestInquiry = 60s;
constexpr Millis kInquiryAfterAFailure = 20s;
/// Sending less than this fails as quickly as asking the place for its quota would.
constexpr std::uint64_t kWorthARequest = 16 * kMiB;

bool is_for_room(const Problem& problem) { return problem.cause.kind == ErrorKind::no_space; }

/// A second with the usual timeout, and a few hundredths of the transfer's time on a fast link.
Millis worth_waiting(const Demand& demand, Millis timeout) {
  return std::max<Millis>(1s, timeout / 30) +
         Millis(demand.bytes / (4 * kMiB) + demand.files / 200);
}

bool exceeds(const Use& use, std::uint64_t more) {
  return more > 0 && use.used && use.limit &&
         *use.used + static_cast<std::int64_t>(more) > *use.limit;
}

std::string space_of(const Use& use) {
  return fmt::format("{} of {}", format_bytes(use.used.value_or(0)),
                     format_bytes(use.limit.value_or(0)));
}

std::string files_of(const Use& use) {
  return fmt::format("{} of {} files", format_count(use.used.value_or(0)),
                     format_count(use.limit.value_or(0)));
}

std::string setgid_advice(const std::string& folder) {
  return fmt::format(
      "{} has lost its setgid bit, so new files there count against your personal group's "
      "quota and not the project's; run chmod g+s on it, and chgrp it if need be",
      printable(folder));
}

}  // namespace

QuotaWatch::QuotaWatch(Context& context, Place place, Transport& transport)
    : context_(context),
      place_(std::move(place)),
      transport_(transport),
      stop_(&context.interrupted) {
  answer_ = std::async(std::launch::async, [this] { return inquire(kLongestInquiry); });
}

Result<cluster::Inquiry> QuotaWatch::inquire(Millis patience) {
  // On this machine we already have a login shell's surroundings, and a second would be slow.
  return cluster::inquire(transport_.shell(), site_for(context_, place_.host, transport_),
                          place_.transport_path(), !place_.host.empty(), patience, stop_);
}

cluster::Target QuotaWatch::target_for(const Resolved& root) const {
  const bool is_folder = root.entry && root.entry->kind == Kind::folder;
  return {place_.transport_path(), root.path,
          ((is_folder ? *root.entry : root.ancestor_entry).mode & kSetgid) != 0};
}

std::vector<QuotaRow> QuotaWatch::rows_now(const Resolved& root, const Demand& demand) {
  if (transport_.capabilities().reports_quota) {
    if (demand.bytes < kWorthARequest) return {};
    const auto quota = transport_.quota(stop_);
    if (!quota || quota->unrelated) return {};
    return {QuotaRow{quota->title, "", "", {quota->used, quota->limit}}};
  }
  if (!answer_.valid() || demand.files + demand.bytes == 0) return {};
  if (answer_.wait_until(start_ + worth_waiting(demand, context_.timeout.value_or(0s))) !=
      std::future_status::ready) {
    context_.console.detail("the quota was slow to come, so the plan was not checked against it");
    return {};
  }
  const auto inquiry = answer_.get();
  return inquiry ? cluster::rows_for(*inquiry, target_for(root)) : std::vector<QuotaRow>();
}

Status QuotaWatch::admit(const Resolved& root, const Demand& demand) {
  for (const QuotaRow& row : rows_now(root, demand)) {
    const bool too_many = exceeds(row.files, demand.files);
    const bool too_large = exceeds(row.bytes, demand.bytes);
    if (!too_many && !too_large) continue;
    std::vector<std::string> parts;
    if (too_large)
      parts.push_back(fmt::format("it adds {}, and {} is in use", format_bytes(demand.bytes),
                                  space_of(row.bytes)));
    if (too_many)
      parts.push_back(fmt::format("it adds {}, and {} are in use", counted(demand.files, "file"),
                                  files_of(row.files)));
    const std::string bare = row.scope == "group" ? folder_without_setgid(root, {}) : "";
    return Error{
        ErrorKind::guard,
        fmt::format("this does not fit the quota of {}: {}", label_of(row), fmt::join(parts, "; ")),
        !bare.empty()                               ? setgid_advice(bare)
        : too_many && demand.files > kFilesOfAShard ? "push --pack stores many files as a few"
                                                    : "free some"};
  }
  return {};
}

Status QuotaWatch::admit_or_force(const Resolved& root, const Demand& demand) {
  const Status fits = admit(root, demand);
  if (fits) return {};
  return Error{
      ErrorKind::guard,
      (demand.under_way ? "it stopped early, as " : "nothing was sent, as ") + fits.error().message,
      fits.error().hint + ", or add --force to try anyway"};
}

/// The first folder on the way to a failed file that lies in a setgid one, and is not itself.
std::string QuotaWatch::folder_without_setgid(const Resolved& root, const Tally& tally) {
  const auto failed = std::find_if(tally.problems.begin(), tally.problems.end(), is_for_room);
  std::vector<Change> looks;
  for (std::string path = join_path(root.path, failed == tally.problems.end() ? "" : failed->path);
       path.size() > 1; path = std::string(parent_of(path)))
    looks.push_back(Change::inspect(path));
  looks = std::vector(looks.rbegin(), looks.rend());
  std::vector<std::optional<bool>> setgid(looks.size());
  const auto note = [&setgid](std::size_t index, const Result<Outcome>& seen) {
    if (seen && seen->entry.kind == Kind::folder) setgid[index] = (seen->entry.mode & kSetgid) != 0;
  };
  if (!transport_.apply(looks, note, stop_)) return "";
  std::string lost;
  for (std::size_t i = 1; i < looks.size(); ++i) {
    if (setgid[i] == true) lost.clear();
    if (setgid[i] == false && setgid[i - 1] == true) lost = looks[i].path;
  }
  return lost;
}

std::string QuotaWatch::cause_of_failure(const Resolved& root, const Tally& tally) {
  const auto inquiry = inquire(kInquiryAfterAFailure);
  const std::string bare = folder_without_setgid(root, tally);
  const auto space = transport_.space(
      root.entry && root.entry->kind == Kind::folder ? root.path : root.ancestor, stop_);
  if (space && space->bytes_free < kMiB) return "the whole file system is out of space";
  if (space && space->files_used > 0 && space->files_free == 0)
    return "the whole file system has no room for more files";
  // Reports round their numbers, and what was half written has been taken back.
  constexpr double kAsGoodAsFull = 0.95;
  for (const QuotaRow& row :
       inquiry ? cluster::rows_for(*inquiry, target_for(root)) : std::vector<QuotaRow>()) {
    if (!bare.empty() && row.scope == "group") break;
    if (row.files.share() >= std::max(kAsGoodAsFull, row.bytes.share().value_or(0)))
      return fmt::format(
          "the file count of {} is at its quota, {}; push --pack stores many files as a few",
          label_of(row), files_of(row.files));
    if (row.bytes.share() >= kAsGoodAsFull)
      return fmt::format("the space of {} is at its quota, {}", label_of(row), space_of(row.bytes));
  }
  return bare.empty() ? "" : setgid_advice(bare);
}

void QuotaWatch::explain(const Resolved& root, const Status& outcome, Tally& tally) {
  if (transport_.capabilities().reports_quota ||
      (!outcome.is(ErrorKind::no_space) &&
       std::none_of(tally.problems.begin(), tally.problems.end(), is_for_room)))
    return;
  const std::string cause = cause_of_failure(root, tally);
  if (cause.empty()) return;
  tally.notes.push_back("the likely cause: " + cause);
  context_.console.error(tally.notes.back());
}

}  // namespace stage::cli
