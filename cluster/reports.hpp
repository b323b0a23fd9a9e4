#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stage::cluster {

/// Empty where the report does not say, and for a limit, where there is none.
struct Use {
  std::optional<std::int64_t> used;
  std::optional<std::int64_t> limit;

  [[nodiscard]] std::optional<double> share() const {
    if (!used || !limit) return std::nullopt;
    return static_cast<double>(*used) / static_cast<double>(*limit);
  }
};

struct QuotaRow {
  std::string filesystem;
  std::string scope;  ///< "user", "group", "project" or "fileset", if the report says.
  std::string name;
  Use bytes;
  Use files;
};

struct QuotaReport {
  std::vector<QuotaRow> rows;
  /// Lines of a table that have numbers and could not be read, as they came.
  std::vector<std::string> unread;
  /// It is of a known kind, though it may have no rows.
  bool recognised = false;
};

/// Reads the output of any quota tools that we know, each by its headings.
QuotaReport read_report(std::string_view text);

}  // namespace stage::cluster
