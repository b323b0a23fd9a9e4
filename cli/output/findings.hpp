#pragma once

#include "base/json.hpp"
#include "cli/output/console.hpp"

namespace stage::cli {

enum class Health { ok, warning, failed };

/// What `doctor` has found, one check a line.
class Findings {
public:
  explicit Findings(Console& console) : console_(console) {}

  /// Prints it at once.
  void add(const std::string& check, Health health, const std::string& detail,
           const std::string& fix = "");
  [[nodiscard]] bool has_failure() const { return has_failure_; }
  void describe(Json& document) const;

private:
  Console& console_;
  std::vector<Json> checks_;
  bool has_failure_ = false;
};

}  // namespace stage::cli
