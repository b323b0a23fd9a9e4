#include "sync/backup/send_packs.hpp"

#include <unordered_map>

#include "base/paths.hpp"
#include "sync/packs/packing.hpp"
#include "sync/store/plain_files.hpp"

namespace stage::backup {
namespace {

constexpr std::uint64_t kPackSize = 64 * kMiB;
constexpr std::uint64_t kSmallestPack = 16 * kKiB;
/// Each is held in memory until its pack has landed.
constexpr std::size_t kMostMembers = 10'000;

/// One pass over the files that are to be packed.
class PackPass {
public:
  PackPass(BackupRun& run, std::uint64_t pack_size, bool last_try)
      : run_(run), pack_size_(pack_size), last_try_(last_try) {}

  /// Gives those that are worth another try, the smallest first.
  Result<Spool<Upload>> send(const Spool<Upload>& uploads) {
    Cursor<Upload> next = uploads.read();
    Status packed;
    while (packed && next.front() != nullptr && !writer_.stopped())
      packed = pack(next.take(kPathsAtOnce));
    if (packed && writer_.is_open()) writer_.seal();
    STAGE_TRY(first_cause(packed, writer_.finish()));
    STAGE_TRY(run_.marked.get());
    Sorter<Upload> left;
    const auto leave = [&left](const Upload& upload) {
      left.add(number_key(~upload.mode, upload.entry.stamp.size) + upload.path, upload);
    };
    for (const auto& [path, upload] : under_way_) {
      if (!changed_.contains(path) || !run_.leave_to_databases(upload)) leave(upload);
    }
    for (const Upload& upload : next) leave(upload);
    return left.finish();
  }

  [[nodiscard]] bool all_fitted() const { return fitted_; }

private:
  Status pack(std::vector<Upload> uploads) {
    std::vector<PackSource> sources;
    std::vector<Upload*> held;
    sources.reserve(uploads.size());
    for (const std::lock_guard lock(mutex_); Upload & upload : uploads) {
      sources.push_back({Item::from(upload.path, upload.entry),
                         join_path(run_.request.from.path, upload.path), upload.entry.unsettled_ms,
                         upload.size_before(), stays_there_});
      held.push_back(
          &under_way_.emplace(sources.back().item.path, std::move(upload)).first->second);
    }
    uploads = std::vector<Upload>();
    const PackingHooks hooks{
        [&](std::size_t index, const Item& item) { return admit(*held[index], item); },
        [&](std::size_t index, const Error& cause) {
          const std::string& path = sources[index].item.path;
          if (last_try_ || cause.kind != ErrorKind::changed) {
            run_.report_unreadable(take_back(path).path, cause);
          } else {
            changed_.insert(path);
          }
        },
        [&](std::size_t index, std::optional<Digest> start) { held[index]->note_start(start); }};
    return pack_in_order(run_.ends.source, sources,
                         run_.request.options.filter.reads_through_links(), writer_, hooks,
                         run_.ends);
  }

  [[nodiscard]] FileStyle style() const {
    FileStyle its = run_.writer.style();
    its.form.is_compressed_there = stays_there_;
    return its;
  }

  Upload take_back(const std::string& path) {
    const std::lock_guard lock(mutex_);
    return std::move(under_way_.extract(path).mapped());
  }

  bool admit(const Upload& upload, const Item& item) {
    for (const Version& old : upload.history) {
      if (old.digest != item.digest || old.stored.in != Stored::In::pack ||
          !is_stored(run_.store, old, std::nullopt))
        continue;
      const Stored stored = old.stored;
      run_.landed(take_back(item.path), item, stored);
      return false;
    }
    const bool suits_open_pack = std::exchange(open_mode_, upload.mode) == upload.mode &&
                                 writer_.size() + item.stamp.size <= pack_size_ &&
                                 writer_.members().size() < kMostMembers;
    if (writer_.is_open() && !suits_open_pack) writer_.seal();
    if (!writer_.is_open())
      writer_.open(
          run_.store.at(PackId::fresh(run_.rules->moment.snapshot, ++run_.packs_opened).stem()),
          pack_size_, upload.mode);
    return true;
  }

  void landed(const Pack& written, const Status& outcome) {
    const PackId pack = PackId::parse(written.name).value_or(PackId());
    const std::vector<Member>& members = written.members;
    if (!run_.marked.get()) return;
    if (outcome.is(ErrorKind::no_space)) {
      run_.note_no_space(outcome.error());
      fitted_ = false;
      return;
    }
    if (outcome.is(ErrorKind::damaged) && !last_try_) return;
    if (!outcome) {
      for (const Member& member : members)
        run_.fail(take_back(member.path), outcome.error().within("cannot write its pack"));
      return;
    }
    run_.store.place.learn(pack, written.shape);
    std::map<std::string_view, std::uint64_t> folders;
    for (const Member& member : members) {
      const Upload upload = take_back(member.path);
      Item item = member;
      // An empty file has no bytes to tell by.
      if (item.stamp.size == 0 && upload.digest == item.digest) item.wholeness = upload.wholeness;
      run_.landed(upload, item, Stored::packed(pack, member.offset));
      ++folders[parent_of(member.path)];
    }
    const std::lock_guard lock(run_.mutex);
    ++run_.result.packs_written;
    for (const auto& [folder, files] : folders)
      run_.packed_folders.add(folder, {std::string(folder), files});
  }

  BackupRun& run_;
  const std::uint64_t pack_size_;
  const bool last_try_;
  const bool stays_there_ = !last_try_ && stays_there(run_.ends);
  std::mutex mutex_;
  std::unordered_map<std::string, Upload> under_way_;
  std::set<std::string> changed_;
  std::uint16_t open_mode_ = 0;
  std::atomic<bool> fitted_ = true;
  PackWriter writer_{run_.ends, style(), std::bind_front(&PackPass::landed, this),
                     [this] { return run_.marked.get(); }};
};

}  // namespace

Status send_packs(BackupRun& run, Spool<Upload> uploads) {
  bool tried = false;
  for (std::uint64_t pack_size = kPackSize; pack_size >= kSmallestPack && !uploads.empty();) {
    if (tried && !run.out_of_space && !run.ends.cancel.sleep_until(Steady::now() + kRest))
      return cancelled_error();
    PackPass pass(run, pack_size, std::exchange(tried, true));
    STAGE_ASSIGN(uploads, pass.send(uploads));
    // Smaller packs may still fit.
    if (!pass.all_fitted()) pack_size /= 8;
    run.out_of_space |= !pass.all_fitted();
  }
  for (const Upload& upload : uploads.read()) run.unfitted.add(upload.path);
  return {};
}

}  // namespace stage::backup
