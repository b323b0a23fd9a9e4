#pragma once

#include "base/result.hpp"

namespace stage::jobs {

/// A loss that a job's backup has reported. It outlasts that run, and may end without another.
struct Loss {
  std::string message;
  std::string sign;  ///< It stands for as long as this file is there.
  /// When the run started that failed for no other reason, or 0.
  std::int64_t failed_run = 0;

  [[nodiscard]] bool stands() const;

  static std::optional<Loss> of_job(const std::string& name);
  Status save_for_job(const std::string& name) const;
};

}  // namespace stage::jobs
