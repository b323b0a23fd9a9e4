#include "cli/output/progress.hpp"

#include <fmt/format.h>

#include <array>

#include "base/units.hpp"

namespace stage::cli {
namespace {

constexpr Millis kRedraw{100};
/// The rate is that of the last five seconds.
constexpr std::size_t kSamples = 50;
constexpr std::size_t kShortestBar = 8;
constexpr std::size_t kLongestBar = 30;

double share(std::uint64_t done, std::uint64_t total) {
  return total == 0 ? 1 : std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
}

std::string time_left(const ProgressFigures& now) {
  const auto left = [](std::uint64_t done, std::uint64_t total, double rate) {
    return static_cast<double>(total - std::min(done, total)) / rate;
  };
  if (now.bytes_per_second <= 0 && now.files_per_second <= 0) return "--:-- left";
  const double seconds = now.bytes_per_second > 0
                             ? left(now.bytes, now.total_bytes, now.bytes_per_second)
                             : left(now.files, now.total_files, now.files_per_second);
  const auto whole = static_cast<long>(std::min(seconds + 0.5, 999.0 * 3600));
  if (whole < 3600) return fmt::format("{}:{:02} left", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02} left", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string work_line(const ProgressFigures& now, std::size_t width) {
  const double done =
      now.total_bytes > 0 ? share(now.bytes, now.total_bytes) : share(now.files, now.total_files);
  const std::string lead = fmt::format("{} {:>2}%",
                                       now.phase == Phase::copying    ? "Copying"
                                       : now.phase == Phase::removing ? "Removing"
                                                                      : "Comparing",
                                       static_cast<int>(done * 100));
  const std::string files =
      fmt::format("  {}/{}", format_count(now.files), counted(now.total_files, "file"));
  if (now.phase == Phase::removing) return lead + files + "  " + time_left(now);
  const std::string bytes = "  " + format_bytes(now.bytes);
  const std::string of_bytes = "/" + format_bytes(now.total_bytes);
  const std::string pace = fmt::format(
      "  {}/s  {}", format_bytes(static_cast<std::uint64_t>(now.bytes_per_second)), time_left(now));

  std::string rest = files + bytes + of_bytes + pace;
  const std::array fallbacks{files + bytes + pace, bytes + pace, pace};
  for (const std::string& shorter : fallbacks) {
    if (lead.size() + rest.size() > width) rest = shorter;
  }
  // Sized for the widest that the figures will get, so that it does not jump about.
  const std::size_t widest = 13 + 2 * format_count(now.total_files).size() + 9 + 21 + 26;
  if (width < widest + kShortestBar + 3) return lead + rest;
  const std::size_t cells = std::min(kLongestBar, width - widest - 3);
  const std::string filled(static_cast<std::size_t>(done * static_cast<double>(cells)), '=');
  return fmt::format("{} [{:<{}}]{}", lead, filled, cells, rest);
}

}  // namespace

std::string progress_line(const ProgressFigures& figures, std::size_t columns) {
  const std::size_t width = std::max<std::size_t>(columns, 1) - 1;
  if (figures.phase == Phase::scanning)
    return ("Scanning: " + counted(figures.files, "name")).substr(0, width);
  return (figures.phase == Phase::finishing ? "Finishing" : work_line(figures, width))
      .substr(0, width);
}

Progress::Progress(Console& console) : console_(console) {
  if (console.shows_progress()) ticker_.emplace(kRedraw, [this] { draw(); });
}

Progress::~Progress() {
  ticker_.reset();
  console_.status("");
}

void Progress::begin(Phase phase, std::uint64_t total_files, std::uint64_t total_bytes) {
  const std::lock_guard lock(mutex_);
  figures_ = {.phase = phase, .total_files = total_files, .total_bytes = total_bytes};
  files_ = bytes_ = skipped_ = 0;
  samples_ = {{Steady::now(), 0, 0}};
}

void Progress::extend(std::uint64_t more_files, std::uint64_t more_bytes) {
  const std::lock_guard lock(mutex_);
  figures_.total_files += more_files;
  figures_.total_bytes += more_bytes;
}

void Progress::draw() {
  const std::lock_guard lock(mutex_);
  const Sample now{Steady::now(), files_, bytes_};
  samples_.push_back(now);
  if (samples_.size() > kSamples) samples_.pop_front();
  const Sample& then = samples_.front();
  const double seconds =
      std::max(1e-3, std::chrono::duration<double>(now.time - then.time).count());
  figures_.files = now.files;
  figures_.bytes = now.bytes + skipped_;
  figures_.files_per_second = static_cast<double>(now.files - then.files) / seconds;
  figures_.bytes_per_second = static_cast<double>(now.bytes - then.bytes) / seconds;
  console_.status(progress_line(figures_, Console::columns()));
}

}  // namespace stage::cli
