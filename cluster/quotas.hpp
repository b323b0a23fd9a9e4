#pragma once

#include "base/json.hpp"
#include "cluster/folder_quota.hpp"

namespace stage::cluster {

/// What one machine, drive or saved report says.
struct QuotaAnswer {
  std::string where;
  std::vector<QuotaRow> rows;
  std::optional<std::int64_t> bytes_in_trash;
  std::vector<std::string> notes;
  /// What could not be read, as it came.
  std::vector<std::string> unread;
  std::optional<Error> failure;
};

QuotaAnswer quota_in_file(const std::string& path);

/// Fills in `answer`, whose `where` must be set. `site` may be null.
Status ask_for_quota(Transport& place, const Site* site, Millis timeout, QuotaAnswer& answer,
                     const Cancel& cancel);

/// The rows that a folder counts against, in any kind of place. None if they are not known.
std::vector<QuotaRow> limits_on(const SiteFolder& folder, Millis patience, const Cancel& cancel);

Json as_json(const QuotaRow& row);

/// "/project (group def-philg)".
std::string label_of(const QuotaRow& row);

/// Why an inquiry gave no quota.
std::string why_no_quota(const Inquiry& inquiry);

}  // namespace stage::cluster
