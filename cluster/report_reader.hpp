#pragma once

#include <functional>

#include "cluster/reports.hpp"

// What the readers of the several kinds of report share.
namespace stage::cluster {

/// A pattern for one printed amount, as one group: "1,048k", "13.4 TiB", "[30720]*" or "-".
extern const std::string kAmount;

/// The groups of a pattern that matches the whole line in any letter case, from index 1. Empty if
/// it does not match.
std::vector<std::string> groups_of(const std::string& line, const std::string& pattern);
std::vector<std::string> words_of(std::string_view line);

struct Units {
  double step = 1024;  ///< From K to M. "Ki" and the like always mean 1024.
  double bare = 1;     ///< What a number without a unit counts.
};
constexpr Units kCount{1000};

std::optional<std::int64_t> amount(const std::string& text, Units units);
/// The limit is `soft`, or else `hard`. Zero stands for none.
Use use_of(const std::string& used, const std::string& soft, Units units,
           const std::string& hard = "");
/// "usr" gives "user", and so on; "" for another word.
std::string scope_named(std::string_view word);

struct Reading {
  QuotaReport report;
  /// From a line such as "Disk quotas for user bob", for the rows that follow.
  std::string scope;
  std::string name;
  std::string caption;  ///< The path or title above the present table.
};

/// Takes a line of the table under one heading. False if it is not one of its rows.
/// A function that is given a heading gives an empty reader unless the heading is of its kind.
using RowReader = std::function<bool(const std::string& line, Reading&)>;

}  // namespace stage::cluster
