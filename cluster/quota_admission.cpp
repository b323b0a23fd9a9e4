#include "cluster/quota_admission.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.hpp"
#include "cluster/folder_quota.hpp"
#include "cluster/quotas.hpp"

namespace stage::cluster {

namespace {

constexpr std::uint64_t kFilesOfAShard = 2;
constexpr Millis kLongestInquiry = 60s;
/// Sending less than this fails as quickly as asking the place for its quota would.
constexpr std::uint64_t kWorthARequest = 16 * kMiB;

/// A second with the usual timeout, and a few hundredths of the transfer's time on a fast link.
Millis worth_waiting(const Demand& demand, Millis timeout) {
  return std::max<Millis>(1s, timeout / 30) +
         Millis(demand.bytes / (4 * kMiB) + demand.files / 200);
}

bool exceeds(const Use& use, std::uint64_t more) {
  return more > 0 && use.used && use.limit &&
         *use.used + static_cast<std::int64_t>(more) > *use.limit;
}

}  // namespace

QuotaAdmission::QuotaAdmission(SiteFolder folder, Millis timeout, const Cancel& cancel)
    : folder_(std::move(folder)), timeout_(timeout), stop_(&cancel) {
  if (folder_.transport.capabilities().reports_quota) return;
  answer_ = std::async(std::launch::async,
                       [this] { return quota_rows_of(folder_, kLongestInquiry, stop_); });
}

std::optional<std::vector<QuotaRow>> QuotaAdmission::rows_for_demand(const Demand& demand) {
  const std::vector<QuotaRow> none;
  if (folder_.transport.capabilities().reports_quota) {
    if (demand.bytes < kWorthARequest) return none;
    const auto quota = folder_.transport.quota(
        folder_.root.entry ? folder_.root.path : folder_.root.ancestor, stop_);
    if (!quota || quota->unrelated) return none;
    return std::vector{QuotaRow{.filesystem = quota->title, .bytes = {quota->used, quota->limit}}};
  }
  // A few edited files are sent sooner than most sites answer.
  if (!answer_.valid() || (demand.files == 0 && demand.bytes < kMiB)) return none;
  if (answer_.wait_until(start_ + worth_waiting(demand, timeout_)) != std::future_status::ready)
    return std::nullopt;
  return answer_.get();
}

Status QuotaAdmission::check(const QuotaRow& row, const Demand& demand) {
  const bool too_many = exceeds(row.files, demand.files);
  const bool too_large = exceeds(row.bytes, demand.bytes);
  if (!too_many && !too_large) return {};
  std::vector<std::string> parts;
  if (too_large)
    parts.push_back(fmt::format("it adds {}, and {} is in use", format_bytes(demand.bytes),
                                space_of(row.bytes)));
  if (too_many)
    parts.push_back(fmt::format("it adds {}, and {} are in use", counted(demand.files, "file"),
                                files_of(row.files)));
  Error refusal{ErrorKind::guard, fmt::format("this does not fit the quota of {}: {}",
                                              label_of(row), fmt::join(parts, "; "))};
  if (row.scope == "group") {
    if (const std::string folder = folder_without_setgid(folder_, "", stop_); !folder.empty())
      return refusal.with_hint(setgid_advice(folder));
  }
  const bool packing_helps = too_many && demand.files > kFilesOfAShard;
  return refusal.with_hint(packing_helps ? "push --pack stores many files as a few" : "free some");
}

Result<QuotaAdmission::Pass> QuotaAdmission::admit(const Demand& demand) {
  const auto rows = rows_for_demand(demand);
  if (!rows) return Pass::answer_too_slow;
  for (const QuotaRow& row : *rows) STAGE_TRY(check(row, demand));
  return Pass::nothing_against;
}

}  // namespace stage::cluster
