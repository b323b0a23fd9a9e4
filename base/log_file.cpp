#include "base/log_file.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

constexpr std::size_t kLargestLog = kMiB;
constexpr std::size_t kOlderLogs = 3;

template <class Sink, class... Arguments>
Result<std::shared_ptr<spdlog::logger>> make_logger(const Arguments&... arguments) {
  try {
    auto logger = std::make_shared<spdlog::logger>("stage", std::make_shared<Sink>(arguments...));
    logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %l %v");
    logger->flush_on(spdlog::level::info);
    return logger;
  } catch (const spdlog::spdlog_ex& failure) {
    return usage_error("cannot write the log file: " + printable(failure.what()));
  }
}

}  // namespace

Status LogFile::open(const std::string& path) {
  STAGE_ASSIGN(logger_, make_logger<spdlog::sinks::basic_file_sink_mt>(path));
  return {};
}

Status LogFile::open_rotating(const std::string& path) {
  STAGE_ASSIGN(logger_,
               make_logger<spdlog::sinks::rotating_file_sink_mt>(path, kLargestLog, kOlderLogs));
  return {};
}

void LogFile::info(const std::string& line) {
  if (logger_) logger_->log(spdlog::level::info, spdlog::string_view_t(line));
}

void LogFile::error(const std::string& line) {
  if (logger_) logger_->log(spdlog::level::err, spdlog::string_view_t(line));
}

}  // namespace stage
