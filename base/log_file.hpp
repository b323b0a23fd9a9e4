#pragma once

#include <memory>
#include <string>

#include "base/result.hpp"

namespace spdlog {
class logger;
}

namespace stage {

/// Appends lines with their times. Until it is opened, it drops them. Safe from any thread.
class LogFile {
public:
  Status open(const std::string& path);
  /// Keeps the file under 1 MiB, and three older ones beside it.
  Status open_rotating(const std::string& path);
  [[nodiscard]] bool is_open() const { return logger_ != nullptr; }

  void info(const std::string& line);
  void error(const std::string& line);

private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace stage
