#include "tests/simulation/fake_place.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/resolution.hpp"

namespace stage::simulation {
namespace {

/// Without the random parts of the names that the engine makes up.
std::string steady_name(const std::string& path) {
  std::string steady;
  for (const std::string_view name : split(path, '/')) {
    const std::size_t dash = name.find('-');
    steady += std::string(name.substr(0, dash)) +
              (dash == std::string_view::npos
                   ? ""
                   : '*' + std::string(name.substr(std::min(name.find('.', dash), name.size())))) +
              '/';
  }
  return steady;
}

}  // namespace

template <class T>
Result<Result<T>> FakePlace::step(const char* verb, const std::string& path,
                                  const std::function<Result<T>(Fault)>& work) {
  const std::lock_guard lock(mutex_);
  const Fault fault = is_an_intruder_
                          ? Fault::none
                          : world_.reach(identity() + ' ' + verb + ' ' + steady_name(path));
  if (world_.has_crashed()) return cancelled_error();
  Result<T> result = fault == Fault::error ? error_from_errno(EIO) : work(fault);
  STAGE_TRY(world_.after(fault));
  return result;
}

template <class T>
void FakePlace::shuffle(std::vector<T>& items,
                        const std::function<std::string(const T&)>& name) const {
  std::stable_sort(items.begin(), items.end(), [&](const T& a, const T& b) {
    return world_.order_of(steady_name(name(a))) < world_.order_of(steady_name(name(b)));
  });
}

Capabilities FakePlace::capabilities() const {
  if (is_like_drive_)
    return {.writes_per_second = 3,
            .has_trash = true,
            .copies = true,
            .renames_over = false,
            .modes_protect = false,
            .times_folders = false};
  return {.local = is_near_,
          .whole_seconds = !is_near_,
          .shows_inodes = is_near_,
          .holes = true,
          .copies = true,
          .copies_parts = true};
}

Result<Entry> FakePlace::entry_at(const std::string& path) const {
  const auto found = disk_.find(path);
  if (found == disk_.end()) return error_from_errno(ENOENT);
  const File& file = found->second;
  return Entry{.name = std::string(name_of(path)),
               .kind = file.kind,
               .mode = file.mode,
               .stamp = {file.content->size(), file.mtime, is_near_ ? file.inode : 0},
               .target = file.kind == Kind::link ? *file.content : ""};
}

Status FakePlace::expect(const std::string& path, const std::optional<Stamp>& stamp) const {
  STAGE_TRY(entry_at(std::string(parent_of(path))));
  const auto there = entry_at(path);
  return there && there->stamp != stamp ? changed_since_scan() : Status{};
}

Result<std::vector<Result<Resolved>>> FakePlace::resolve(const std::vector<std::string>& paths,
                                                         const Cancel& /*cancel*/) {
  const std::lock_guard lock(mutex_);
  std::vector<Result<Resolved>> resolved;
  for (const std::string& path : paths) {
    std::vector<PrefixAnswer> answers;
    for (const std::string& prefix : path_prefixes(path)) {
      if (auto& answer = answers.emplace_back(entry_at(prefix))) answer->target = prefix;
    }
    resolved.push_back(resolve_from(path_prefixes(path), answers));
  }
  return resolved;
}

Status FakePlace::list(Queue<ListRequest>& folders, ListSink& sink, const Cancel& cancel) {
  while (auto first = folders.pop(cancel)) {
    std::vector<ListRequest> waiting{*first};
    while (auto more = folders.try_pop()) waiting.push_back(*more);
    shuffle<ListRequest>(waiting, &ListRequest::path);
    for (const ListRequest& request : waiting) {
      const auto names = [&](Fault fault) -> Result<Listing> {
        STAGE_TRY(entry_at(request.path));
        Listing listing;
        for (const auto& [path, file] : disk_) {
          if (path != "/" && parent_of(path) == request.path) listing.push_back(*entry_at(path));
        }
        if (fault == Fault::name_left_out && !listing.empty())
          listing.erase(listing.begin() + static_cast<std::ptrdiff_t>(
                                              world_.order_of(request.path) % listing.size()));
        return listing;
      };
      STAGE_ASSIGN(auto listing, step<Listing>("list", request.path, names));
      sink.on_listed(request.job, std::move(listing));
    }
  }
  return cancel.requested() ? cancelled_error() : Status{};
}

Status FakePlace::read(const ReadRequest& request, ReadSink& sink) {
  std::shared_ptr<const std::string> content;
  STAGE_ASSIGN(const auto opened, step<Entry>("open", request.path, [&](Fault) {
                 if (disk_.contains(request.path)) content = disk_[request.path].content;
                 return entry_at(request.path);
               }));
  Status outcome = opened ? Status{} : opened.error();
  const std::uint64_t start =
      request.length || (opened && opened->stamp == request.seen.stamp) ? request.resume_at : 0;
  if (opened) sink.on_open(request.job, *opened, start);
  const std::uint64_t end = !opened          ? 0
                            : request.length ? start + *request.length
                                             : content->size();
  for (std::uint64_t at = start, size = 0; outcome && at < end; at += size) {
    size = std::min(end - at, end - start < kBlockSize ? (end - start + 1) / 2 : kBlockSize);
    STAGE_ASSIGN(const auto data, step<std::string>("read", request.path, [&](Fault) {
                   return content->substr(std::min<std::uint64_t>(at, content->size()), size);
                 }));
    outcome = !data                              ? data.error()
              : data->size() < size              ? changed_while_read()
              : sink.on_data(request.job, *data) ? Status{}
                                                 : cancelled_error();
  }
  sink.on_end(request.job, outcome);
  return {};
}

Status FakePlace::get(Queue<ReadRequest>& files, ReadSink& sink, const Cancel& cancel) {
  std::vector<ReadRequest> waiting;
  while (auto request = files.pop(cancel)) {
    if (gathers)
      waiting.push_back(std::move(*request));
    else
      STAGE_TRY(read(*request, sink));
  }
  if (cancel.requested()) return cancelled_error();
  shuffle<ReadRequest>(waiting, &ReadRequest::path);
  for (const ReadRequest& request : waiting) STAGE_TRY(read(request, sink));
  return {};
}

Result<Outcome> FakePlace::fill_temporary(const Incoming& file, std::size_t from, std::size_t to) {
  const WriteTarget& target = file.target;
  if (world_.disks_are_full()) return error_from_errno(ENOSPC);
  STAGE_TRY(entry_at(from == 0 && target.resume_at == 0 ? std::string(parent_of(target.temporary))
                                                        : target.temporary));
  std::string content =
      disk_[target.temporary].content->substr(0, from == 0 ? target.resume_at : std::string::npos);
  for (std::size_t i = from; i < to; ++i) {
    const Piece& piece = file.pieces[i];
    content.append(piece.hole, '\0');
    if (piece.kept > 0) {
      const auto base = entry_at(target.base->path);
      if (!base || base->stamp != target.base->stamp) return base_unusable();
      content += disk_[target.base->path].content->substr(content.size(), piece.kept);
    }
    content += piece.data;
  }
  disk_[target.temporary] = {Kind::file, std::make_shared<std::string>(std::move(content)),
                             target.mode, wall_clock(), ++world_.inodes};
  return Outcome{*entry_at(target.temporary)};
}

Status FakePlace::write(JobId job, const Incoming& file, WriteSink& sink) {
  const WriteTarget& target = file.target;
  const std::size_t half = file.pieces.size() / 2;
  STAGE_ASSIGN(auto outcome, step<Outcome>("begin", target.path,
                                           [&](Fault) { return fill_temporary(file, 0, half); }));
  if (outcome && target.resumable && outcome->entry.stamp.size >= kBlockSize)
    sink.on_safe(job, outcome->entry.stamp.size / kBlockSize * kBlockSize);
  if (file.pieces.back().then != Piece::Then::publish) outcome = cancelled_error();
  const auto publish = [&](Fault) -> Result<Outcome> {
    STAGE_TRY(fill_temporary(file, half, file.pieces.size()));
    STAGE_TRY(expect(target.path, target.replaced_stamp()));
    (disk_[target.path] = disk_.extract(target.temporary).mapped()).mtime =
        capabilities().stored(target.mtime);
    if (const std::string folder(parent_of(target.path));
        folder.ends_with("/.stage") && !is_like_drive_)
      disk_[folder].mtime = World::true_time();
    return Outcome{*entry_at(target.path)};
  };
  if (outcome) {
    STAGE_ASSIGN(outcome, step<Outcome>("publish", target.path, publish));
  }
  if (!outcome) {
    if (const std::lock_guard lock(mutex_); !world_.has_crashed()) disk_.erase(target.temporary);
    if (target.resumable) sink.on_safe(job, 0);
  }
  sink.on_done(job, outcome);
  return {};
}

Status FakePlace::put(Queue<Piece>& pieces, WriteSink& sink, const Cancel& cancel) {
  std::map<JobId, Incoming> files;
  std::vector<JobId> ended;
  while (auto piece = pieces.pop(cancel)) {
    Incoming& file = files[piece->job];
    if (piece->target) file.target = *piece->target;
    const Piece& last = file.pieces.emplace_back(std::move(*piece));
    if (last.then == Piece::Then::more) continue;
    if (gathers)
      ended.push_back(last.job);
    else
      STAGE_TRY(write(last.job, file, sink));
  }
  if (cancel.requested()) return cancelled_error();
  shuffle<JobId>(ended, [&](const JobId& job) { return files[job].target.path; });
  for (const JobId job : ended) STAGE_TRY(write(job, files[job], sink));
  return {};
}

Result<Outcome> FakePlace::carry_out(const Change& change) {
  using Op = Change::Op;
  const std::string& path = change.path;
  if (change.op == Op::make_folder || change.op == Op::make_link) {
    const bool is_link = change.op == Op::make_link;
    if (is_link || !disk_.contains(path)) {
      if (world_.disks_are_full()) return error_from_errno(ENOSPC);
      STAGE_TRY(expect(path, change.expected_stamp()));
      disk_[path] = {is_link ? Kind::link : Kind::folder,
                     std::make_shared<std::string>(change.target), change.mode.value_or(0777),
                     change.mtime.value_or(wall_clock())};
    }
    return Outcome{*entry_at(path)};
  }
  if (change.op == Op::hard_link && is_like_drive_) return error_from_errno(ENOTSUP);
  STAGE_ASSIGN(const Entry now, entry_at(path));
  if (!change.finds_as_expected(now)) return changed_since_scan();
  if (change.op == Op::set_metadata) {
    disk_[path].mode = change.mode.value_or(now.mode);
    disk_[path].mtime = change.mtime.value_or(now.stamp.mtime);
  }
  if (change.op == Op::hard_link || change.op == Op::rename) {
    STAGE_TRY(expect(change.target, std::nullopt));
    disk_[change.target] = disk_[path];
  }
  if (change.op == Op::rename_over) {
    STAGE_TRY(entry_at(change.temporary));
    disk_[path] = disk_.extract(change.temporary).mapped();
  }
  const auto inside = disk_.lower_bound(path + '/');
  if (change.op == Op::remove_folder && inside != disk_.end() && is_within(inside->first, path))
    return error_from_errno(ENOTEMPTY);
  if (change.op == Op::remove || change.op == Op::remove_folder || change.op == Op::rename)
    disk_.erase(path);
  return Outcome{disk_.contains(path) ? *entry_at(path) : now};
}

Status FakePlace::apply(const std::vector<Change>& changes, const ChangeSink& sink,
                        const Cancel& /*cancel*/) {
  constexpr std::array kVerbs{"inspect", "mkdir",  "symlink", "set",   "remove",
                              "link",    "relink", "rename",  "rmdir", "replace"};
  std::vector<const Change*> order;
  order.reserve(changes.size());
  for (const Change& change : changes) order.push_back(&change);
  shuffle<const Change*>(order, &Change::path);
  for (const Change* change : order) {
    STAGE_ASSIGN(auto outcome,
                 step<Outcome>(kVerbs.at(static_cast<std::size_t>(change->op)), change->path,
                               [&](Fault) { return carry_out(*change); }));
    sink(change - changes.data(), std::move(outcome));
  }
  return {};
}

}  // namespace stage::simulation
