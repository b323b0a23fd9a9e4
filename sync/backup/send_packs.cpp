#include "sync/backup/send_packs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "sync/packs/packing.hpp"
#include "sync/plan/modes.hpp"

namespace stage::backup {
namespace {

constexpr std::uint64_t kPackSize = 64 * kMiB;
constexpr std::uint64_t kSmallestPack = 16 * kKiB;

/// One pass over the files that are to be packed.
class PackPass {
public:
  PackPass(BackupRun& run, std::vector<Upload*> uploads, std::uint64_t pack_size, bool last_try)
      : run_(run), uploads_(std::move(uploads)), pack_size_(pack_size), last_try_(last_try) {}

  /// Whether everything fitted.
  Result<bool> send() {
    std::ranges::stable_sort(uploads_, std::greater(),
                             [this](const Upload* upload) { return widest_mode_for(*upload); });
    std::vector<PackSource> sources;
    sources.reserve(uploads_.size());
    for (Upload* upload : uploads_) {
      sources.push_back({Item::from(upload->path, *upload->entry),
                         join_path(run_.request.from.path, upload->path),
                         upload->entry->unsettled_ms});
      by_path_.emplace(upload->path, upload);
    }
    PackWriter writer(
        run_.ends, run_.writer.style(),
        [this](const std::vector<Member>& members, const Status& outcome) {
          landed(members, outcome);
        },
        [this] { return run_.marked.get(); });
    const PackingHooks hooks{
        [&](std::size_t index, const Item& item) { return admit(writer, *uploads_[index], item); },
        [this](std::size_t index, const Error& cause) {
          if (last_try_ || cause.kind != ErrorKind::changed)
            run_.fail_reading(*uploads_[index], cause);
        }};
    const Status packed =
        pack_in_order(run_.ends.source, sources, run_.request.options.filter.reads_through_links(),
                      writer, hooks, run_.ends);
    if (packed && writer.is_open()) writer.seal();
    STAGE_TRY(first_cause(packed, writer.finish()));
    STAGE_TRY(run_.marked.get());
    return fitted_.load();
  }

private:
  /// In a project, private files get packs of their own, so that the group can read the others.
  [[nodiscard]] std::uint16_t widest_mode_for(const Upload& upload) const {
    return run_.writer.is_shared() ? widest_mode_around(run_.survey.source.usable_mode(upload.path))
                                   : 0600;
  }

  bool admit(PackWriter& writer, Upload& upload, const Item& item) {
    if (const std::lock_guard lock(run_.mutex); run_.store.has_packed(item, true)) {
      run_.landed(upload, item, std::nullopt);
      return false;
    }
    const std::uint16_t mode = widest_mode_for(upload);
    const bool suits_open_pack =
        std::exchange(open_mode_, mode) == mode && writer.size() + item.stamp.size <= pack_size_;
    if (writer.is_open() && !suits_open_pack) writer.seal();
    if (!writer.is_open()) {
      const std::string name =
          fmt::format("{:06}-{:05}-{}", run_.number, ++packs_opened_, random_hex(8));
      writer.open(run_.store.at(join_path(kPacks, name)), pack_size_, mode);
    }
    return true;
  }

  void landed(const std::vector<Member>& members, const Status& outcome) {
    if (!run_.marked.get()) return;
    if (outcome.is(ErrorKind::no_space)) {
      run_.note_no_space(outcome.error());
      fitted_ = false;
      return;
    }
    if (outcome.is(ErrorKind::damaged) && !last_try_) return;
    if (!outcome) {
      for (const Member& member : members) {
        run_.fail(*by_path_.at(member.path), Problem::What::failed,
                  outcome.error().within("cannot write its pack"));
      }
      return;
    }
    const std::lock_guard lock(run_.mutex);
    ++run_.result.packs_written;
    for (const Member& member : members) {
      run_.landed(*by_path_.at(member.path), member, std::nullopt);
      ++run_.result.packed_folders[std::string(parent_of(member.path))];
    }
  }

  BackupRun& run_;
  std::vector<Upload*> uploads_;
  const std::uint64_t pack_size_;
  const bool last_try_;
  std::map<std::string_view, Upload*> by_path_;
  std::size_t packs_opened_ = 0;
  std::uint16_t open_mode_ = 0;
  std::atomic<bool> fitted_ = true;
};

}  // namespace

Status send_packs(BackupRun& run) {
  bool tried = false;
  for (std::uint64_t pack_size = kPackSize; pack_size >= kSmallestPack;) {
    std::vector<Upload*> uploads = run.unsent(true);
    if (uploads.empty()) break;
    if (run.out_of_space) {
      std::stable_sort(uploads.begin(), uploads.end(), [](const Upload* a, const Upload* b) {
        return a->entry->stamp.size < b->entry->stamp.size;
      });
    } else if (tried && !run.ends.cancel.sleep_until(Steady::now() + kRest)) {
      return cancelled_error();
    }
    STAGE_ASSIGN(const bool fitted,
                 PackPass(run, std::move(uploads), pack_size, std::exchange(tried, true)).send());
    // Smaller packs may still fit.
    if (!fitted) pack_size /= 8;
    run.out_of_space |= !fitted;
  }
  return {};
}

}  // namespace stage::backup
