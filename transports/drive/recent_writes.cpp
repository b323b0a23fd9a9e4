#include "transports/drive/recent_writes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/folder_items.hpp"
#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/spare_folder.hpp"
#include "base/text.hpp"

namespace stage::drive {
namespace {

constexpr int kRecentVersion = 1;
/// Google promises no limit. The lags that have been reported are of seconds.
constexpr std::chrono::minutes kLongestLag{15};
constexpr const char* kRecentFolder = "recent";
constexpr const char* kUnknownLooks = "?";
constexpr std::size_t kLargestRecord = 256 * kMiB;

std::int64_t nanoseconds_now() {
  const Time now = wall_clock();
  return now.seconds * 1'000'000'000 + now.nanos;
}

bool is_recent(std::int64_t time) {
  return time > nanoseconds_now() - std::chrono::nanoseconds(kLongestLag).count();
}

std::string looks_of(const Node& node) {
  return Digest::of(node.md5 + '/' + node.entry.name).hex();
}

}  // namespace

RecentWrites::RecentWrites(std::string state_folder, std::string drive)
    : state_folder_(std::move(state_folder)), drive_(std::move(drive)) {
  read_records_in(state_folder_);
  if (const std::string spare = spare_folder_for(state_folder_); is_private_folder(spare))
    read_records_in(spare);
}

void RecentWrites::read_records_in(const std::string& folder) {
  for (const auto& item : items_in(join_path(folder, kRecentFolder))) {
    // A run may be quiet for long, and then write again.
    if (is_older_than(item, 24h)) ::unlink(item.c_str());
    if (is_older_than(item, kLongestLag)) continue;
    const auto text = read_file(item, kLargestRecord);
    for (const std::string_view line : split(text ? std::string_view(*text) : "", '\n'))
      take_in(line);
  }
}

void RecentWrites::take_in(std::string_view line) {
  const auto row = Json::parse(line);
  if (!row || row->integer("/version") != kRecentVersion || row->text("/drive") != drive_) return;
  const Write write{row->integer("/time").value_or(0), row->text("/looks")};
  if (!is_recent(write.time)) return;
  Write& known = writes_[row->text("/folder_id")][row->text("/id")];
  if (write.time >= known.time) known = write;
}

void RecentWrites::expect(const std::string& folder_id, const std::string& id) {
  write_down(folder_id, id, kUnknownLooks);
}

void RecentWrites::note(const Node& node, bool is_there) {
  write_down(node.parent, node.id, is_there ? looks_of(node) : "");
}

void RecentWrites::write_down(const std::string& folder_id, const std::string& id,
                              const std::string& looks) {
  const std::string line = Json()
                               .integer("/version", kRecentVersion)
                               .text("/drive", drive_)
                               .integer("/time", nanoseconds_now())
                               .text("/folder_id", folder_id)
                               .text("/id", id)
                               .text("/looks", looks)
                               .compact();
  const std::lock_guard lock(mutex_);
  take_in(line);
  if (append(line, state_folder_)) return;
  file_ = {};
  if (const std::string spare = spare_folder_for(state_folder_); make_spare_folder(spare))
    (void)append(line, spare);
}

Status RecentWrites::append(const std::string& line, const std::string& folder) {
  if (!file_) {
    const std::string records = join_path(folder, kRecentFolder);
    STAGE_TRY(make_private_folder(records));
    STAGE_ASSIGN(file_,
                 open_file(join_path(records, random_hex(16) + ".jsonl"), O_WRONLY | O_CREAT));
  }
  return write_all(file_.get(), line + '\n');
}

std::vector<std::string> RecentWrites::doubts_about(const std::string& folder_id,
                                                    const std::vector<Node>& listed) const {
  const std::lock_guard lock(mutex_);
  const auto written = writes_.find(folder_id);
  if (written == writes_.end()) return {};
  std::map<std::string_view, std::string> shown;
  for (const Node& node : listed) {
    if (written->second.contains(node.id)) shown[node.id] = looks_of(node);
  }
  std::vector<std::string> ids;
  for (const auto& [id, write] : written->second) {
    if (is_recent(write.time) && shown[id] != write.looks) ids.push_back(id);
  }
  return ids;
}

}  // namespace stage::drive
