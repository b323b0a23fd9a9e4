#include "exec/in/node_copy.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::exec {
namespace {

// Each copy lies in a folder of its own, beside these.
constexpr std::string_view kCopyStart = "in-";
constexpr std::string_view kTurnFile = "turn";
constexpr std::string_view kUseFile = "use";
constexpr std::string_view kFilledMark = "filled";
constexpr std::string_view kLeftMark = "left-for-others";

/// A copy that was left for a job's tasks has no user between them. No job runs for this long.
constexpr auto kLongestJob = std::chrono::days(30);

std::string beside(const std::string& folder, std::string_view name) {
  return join_path(parent_of(folder), name);
}

bool is_there(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

/// Empty if another process has it, or it is not there.
Fd lock_if_free(const std::string& path) {
  auto file = open_file(path, O_RDWR);
  return file && ::flock(file->get(), LOCK_EX | LOCK_NB) == 0 ? std::move(*file) : Fd();
}

/// Its name is free at once, whatever the rest takes.
void discard_copy(const std::string& home, bool leaves_it_to_the_scheduler) {
  const std::string bin = fmt::format("{}.{}", home, ::getpid());
  if (::rename(home.c_str(), bin.c_str()) == 0 && !leaves_it_to_the_scheduler) remove_tree(bin);
}

}  // namespace

NodeCopy::NodeCopy(const NodeDisk& disk, const std::string& job, const std::vector<Input>& inputs,
                   const Log& log, Observer& progress, const Cancel& cancel)
    : disk_(disk), inputs_(inputs), log_(log), progress_(progress), cancel_(cancel) {
  std::string key = job;
  for (const Input& input : inputs)
    key += fmt::format("\n{}\n{}\n{}", input.place.address().host, input.root.path, input.name());
  folder_ =
      fmt::format("{}/{}{}/data", disk.folder, kCopyStart, Digest::of(key).hex().substr(0, 12));
}

NodeCopy::~NodeCopy() {
  // Of tasks that leave at once, one must find that it is the last.
  if (!turn_ && use_) {
    if (auto turn = lock(beside(folder_, kTurnFile), LOCK_EX)) turn_ = std::move(*turn);
  }
  if (!turn_) turn_ = lock_if_free(beside(folder_, kTurnFile));
  use_ = {};
  if (turn_ && !is_there(beside(folder_, kLeftMark)) && lock_if_free(beside(folder_, kUseFile)))
    discard_copy(std::string(parent_of(folder_)), disk_.is_the_jobs_own);
}

Result<Fd> NodeCopy::lock(const std::string& path, int kind) const {
  for (;;) {
    ::mkdir(std::string(parent_of(path)).c_str(), 0700);
    auto file = open_file(path, O_RDWR | O_CREAT);
    if (file.is(ErrorKind::not_found) && is_there(disk_.folder)) continue;
    if (!file) return file.error().within("cannot write " + printable(path));
    while (::flock(file->get(), kind | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK)
        return error_from_errno(errno).within("cannot lock " + printable(path));
      if (!cancel_.sleep_until(Steady::now() + kCancelPoll)) return cancelled_error();
    }
    // Meanwhile its last user may have taken the copy away.
    struct stat held {};
    struct stat named {};
    if (::fstat(file->get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino)
      return file;
  }
}

void NodeCopy::clear_abandoned_copies() const {
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(disk_.folder, failure)) {
    const std::string home = entry.path();
    if (!name_of(home).starts_with(kCopyStart)) continue;
    const auto left = std::filesystem::last_write_time(join_path(home, kLeftMark), failure);
    if (!failure && std::filesystem::file_time_type::clock::now() - left < kLongestJob) continue;
    if (const Fd turn = lock_if_free(join_path(home, kTurnFile));
        turn && lock_if_free(join_path(home, kUseFile)))
      discard_copy(home, false);
  }
}

Result<Demand> NodeCopy::plan() {
  clear_abandoned_copies();
  STAGE_ASSIGN(turn_, lock(beside(folder_, kTurnFile), LOCK_EX));
  STAGE_ASSIGN(use_, lock(beside(folder_, kUseFile), LOCK_SH));
  if (is_there(beside(folder_, kFilledMark))) return demand_;
  remove_tree(folder_);
  progress_.on_phase(Phase::scanning, 0, 0);
  for (const Input& input : inputs_) {
    auto delivery = plan_delivery(input, log_, progress_, cancel_);
    if (!delivery) return delivery.error().within(input.shown);
    demand_.files += delivery->demand.files;
    demand_.bytes += delivery->demand.bytes;
    deliveries_.push_back(std::move(*delivery));
  }
  return demand_;
}

Status NodeCopy::fill() {
  STAGE_TRY(make_private_folder(folder_));
  progress_.on_phase(Phase::copying, demand_.files, demand_.bytes);
  for (std::size_t i = 0; i < deliveries_.size(); ++i) {
    const auto start = Steady::now();
    const auto sum = deliveries_[i].deliver(folder_);
    if (!sum) return sum.error().within(inputs_[i].shown);
    log_.note(fmt::format("in: {} is {}, version {} ({}, {}, {})",
                          printable("$STAGE_IN/" + inputs_[i].name()), inputs_[i].shown,
                          sum->digest.hex().substr(0, 12), counted(sum->files, "file"),
                          format_bytes(sum->bytes), format_seconds(seconds_since(start))));
  }
  STAGE_TRY(open_file(beside(folder_, kFilledMark), O_WRONLY | O_CREAT));
  give_way();
  return {};
}

void NodeCopy::give_way() {
  deliveries_.clear();
  turn_ = {};
}

void NodeCopy::leave_for_others() {
  (void)open_file(beside(folder_, kLeftMark), O_WRONLY | O_CREAT);
}

void NodeCopy::claim() { ::unlink(beside(folder_, kLeftMark).c_str()); }

}  // namespace stage::exec
