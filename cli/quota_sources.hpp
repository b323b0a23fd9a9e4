#pragma once

#include "cli/machines.hpp"

namespace stage::cli {

/// What one machine, drive or saved report says.
struct QuotaAnswer {
  std::string where;
  std::vector<cluster::QuotaRow> rows;
  std::optional<std::int64_t> bytes_in_trash;
  std::vector<std::string> notes;
  /// What could not be read, as it came.
  std::vector<std::string> unread;
  std::optional<Error> failure;
};

QuotaAnswer quota_in_file(const std::string& path);

/// All at the same time. "" stands for this machine.
std::vector<QuotaAnswer> ask_for_quotas(const std::vector<std::string>& names, Context& context);

/// Why an inquiry gave no quota.
std::string why_no_quota(const cluster::Inquiry& inquiry);

}  // namespace stage::cli
