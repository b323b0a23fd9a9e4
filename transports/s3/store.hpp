#pragma once

#include "transports/s3/objects.hpp"
#include "transports/s3/open_uploads.hpp"

namespace stage::s3 {

/// Paths that were found absent a moment ago, and so need no second look before a folder is made.
class Vacancies {
public:
  void add(const std::string& path) {
    const std::lock_guard lock(mutex_);
    until_[path] = Steady::now() + 2s;
  }

  bool take(const std::string& path) {
    const std::lock_guard lock(mutex_);
    const auto found = until_.extract(path);
    return found && Steady::now() < found.mapped();
  }

private:
  std::mutex mutex_;
  std::map<std::string, Steady::time_point> until_;
};

/// What the calls of one transport share.
struct Store {
  /// Whether the server refuses a PUT that says If-None-Match. Some ignore that, and some reject
  /// it.
  enum class Conditions : std::uint8_t { untried, heeded, unheeded };

  Api& api;
  OpenUploads open_uploads;
  Objects objects{api};
  Vacancies vacancies;
  std::atomic<Conditions> conditions = Conditions::untried;
};

}  // namespace stage::s3
