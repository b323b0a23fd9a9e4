#include "sync/state/ledger.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "base/paths.hpp"
#include "base/platform/flush.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/state/ledger_rows.hpp"

namespace stage {
namespace {

/// The files of a smaller ledger, and the first of a larger one, stay in memory.
constexpr std::size_t kRowsAtHand = 20'000;

template <class T>
void erase_named(ByName<T>& items, std::string_view name) {
  if (const auto found = items.find(name); found != items.end()) items.erase(found);
}

template <class T>
void set_named(ByName<T>& items, std::string_view path, T value) {
  items.insert_or_assign(items.end(), std::string(name_of(path)), std::move(value));
}

}  // namespace

Ledger::Ledger(const std::string& state_folder, const std::string& source_end,
               const std::string& destination_end, const std::string& partition)
    : source_end_(source_end),
      destination_end_(destination_end),
      partition_(partition),
      flipped_(destination_end < source_end),
      ends_(escape_field(std::min(source_end, destination_end)) + '\t' +
            escape_field(std::max(source_end, destination_end))),
      stem_(join_path(state_folder, Digest::of(ends_).hex() + partition)),
      writer_(writer_id(stem_)),
      writers_{writer_},
      journal_(stem_ + ".journal", "pair\t" + ends_) {}

Status Ledger::load() {
  Status read = read_stored();
  shelf_.finish();
  last_run_finished_ = static_cast<bool>(read);
  if (read.is(ErrorKind::not_found)) read = {};
  if (!read) {
    read = read.error().within(printable(stem_ + ".ledger"));
    folders_.clear();
    reverse_.clear();
  }
  const auto journal = journal_.replay([this](const Row& row) { return take_row(row); });
  if (!journal && !read.is(ErrorKind::usage)) read = journal.error();
  // What could not be read today may be there tomorrow, and may mark any file as moved. So none of
  // the rest is believed, and the files are left as they are.
  readable_ = read || read.is(ErrorKind::damaged);
  if (!readable_) {
    folders_.clear();
    reverse_.clear();
    journal_.use_spare();
  }
  const auto spare = replay_spare();
  if (spare.is(ErrorKind::usage)) return spare.error();
  const bool unfinished = !journal || *journal || !spare || *spare;
  last_run_finished_ &= !unfinished;
  outdated_ = ::access((stem_ + ".outdated").c_str(), F_OK) == 0;
  has_history_ = last_run_finished_ || unfinished || !read;
  changed_ = unfinished || outdated_ || !read;
  return read;
}

// The spare is one machine's, and may be older than a move made on another that shares the home.
Result<bool> Ledger::replay_spare() {
  std::optional<ByName<Record>> marks;
  auto replayed = journal_.replay_spare([&](const Row& row) {
    if (!marks) {
      marks.emplace();
      for_each_file([&](std::string_view folder, std::string_view name, const Record& record) {
        if (record.moved) marks->emplace(join_path(folder, name), record);
      });
    }
    return take_row(row);
  });
  if (marks) {
    for (const auto& [path, mark] : *marks) set_named(folder_of(path).agreed, path, mark);
  }
  return replayed;
}

void Ledger::start_writing() { writing_ = may_replace_ = true; }

void Ledger::start_writing_to_spare() {
  writing_ = true;
  journal_.use_spare();
}

Status Ledger::read_stored() {
  STAGE_ASSIGN(const Fd file, open_file(stem_ + ".ledger", O_RDONLY));
  TableReader reader(std::string(kKind), kVersion,
                     [this](const Row& row) { return take_stored_row(row); });
  for (std::uint64_t offset = 0;; offset += kMiB) {
    STAGE_ASSIGN(const std::string bytes, read_at(file.get(), offset, kMiB));
    STAGE_TRY(reader.add(bytes));
    if (bytes.size() < kMiB) return reader.finish();
  }
}

std::optional<std::string> Ledger::own_path(const Ledger& other, std::string_view theirs) const {
  const std::string file = join_path(other.destination_end_, theirs);
  if (!is_within(file, destination_end_)) return std::nullopt;
  return path_below(destination_end_, file);
}

void Ledger::hear_from(const Ledger& other) {
  for (const auto& [folder, shelved] : other.folders_) {
    const auto records = other.shelf_.whole(shelved);
    for (const auto& [name, record] : records->agreed) {
      const std::string theirs = join_path(folder, name);
      const std::optional<std::string> ours = own_path(other, theirs);
      if (!ours) continue;
      const std::string& path = *ours;
      const std::string our_name(name_of(path));
      const bool same_source = join_path(other.source_end_, theirs) == join_path(source_end_, path);
      has_history_ |= same_source;
      if (record.moved || same_source) {
        folder_of(path).agreed_elsewhere[our_name].push_back(record);
      } else if (record.kind == Kind::file) {
        folder_of(path).seen_elsewhere[our_name].push_back(record.destination.stamp);
      }
    }
  }
}

const FolderRecords& Ledger::folder(std::string_view path) const {
  static const FolderRecords kNone;
  const std::lock_guard lock(mutex_);
  const auto found = folders_.find(path);
  return found == folders_.end() ? kNone : shelf_.take_down(found->second);
}

std::shared_ptr<const FolderRecords> Ledger::glance(std::string_view path) const {
  const std::lock_guard lock(mutex_);
  const auto found = folders_.find(path);
  return found == folders_.end() ? std::make_shared<FolderRecords>() : shelf_.whole(found->second);
}

const Record* Ledger::find(std::string_view path) const {
  return find_named(folder(parent_of(path)).agreed, name_of(path));
}

std::vector<std::string> Ledger::first_folders(std::size_t most_records) const {
  std::vector<std::string> paths;
  std::size_t count = 0;
  for (const auto& [path, records] : folders_) {
    count += records.agreed.size();
    if (count > most_records || !records.shelved.empty()) break;
    if (!records.agreed.empty()) paths.push_back(path);
  }
  return paths;
}

void Ledger::for_each_file(
    const std::function<void(std::string_view, std::string_view, const Record&)>& visit) const {
  for (const auto& [folder, shelved] : folders_) {
    const auto records = shelf_.whole(shelved);
    for (const auto& [name, record] : records->agreed) {
      if (record.kind == Kind::file && !records->intended.contains(name))
        visit(folder, name, record);
    }
  }
}

ShelvedFolder& Ledger::folder_of(std::string_view path, bool ours) {
  Folders& folders = ours ? folders_ : reverse_;
  const std::string_view parent = parent_of(path);
  // A stored ledger is read in order.
  if (!folders.empty() && folders.rbegin()->first == parent) return folders.rbegin()->second;
  const auto found = folders.find(parent);
  return found != folders.end() ? found->second : folders[std::string(parent)];
}

bool Ledger::take_stored_row(const Row& row) {
  const auto parsed = ++rows_read_ > kRowsAtHand ? parse_record(row, flipped_) : std::nullopt;
  // It may drop the folder that is being filled.
  if (row[0] == "forget") shelf_.finish();
  if (!parsed || parsed->second.kind != Kind::file) return take_row(row);
  shelf_.add(folder_of(parsed->first), name_of(parsed->first), parsed->second);
  return true;
}

bool Ledger::take_row(const Row& row) {
  if (auto parsed = parse_record(row, flipped_)) {
    const std::string& path = parsed->first;
    FolderRecords& records = folder_of(path);
    erase_named(records.intended, name_of(path));
    set_named(records.agreed, path, std::move(parsed->second));
    return true;
  }
  if (row.size() < 2) return false;
  if (row[0] == "writer") writers_.emplace(row[1]);
  if (row[0] == "writer" || row[0] == "pair") return true;
  if (row[0] != "forget") return take_directed_row(row);
  const auto path = unescape_field(row[1]);
  if (path) drop(*path);
  return path.has_value();
}

bool Ledger::take_directed_row(const Row& row) {
  const bool ours = (row[1] == "<") == flipped_;
  const Row rest(row.begin() + 2, row.end());
  if (auto intent = row[0] == "intent" ? parse_record(rest, flipped_) : std::nullopt) {
    set_named(folder_of(intent->first, ours).intended, intent->first, std::move(intent->second));
  } else if (auto partial = row[0] == "partial" ? parse_partial(rest) : std::nullopt) {
    set_named(folder_of(partial->first, ours).partials, partial->first, std::move(partial->second));
  } else if (const auto path = row[0] == "no-partial" && rest.size() == 1 ? unescape_field(rest[0])
                                                                          : std::nullopt) {
    erase_named(folder_of(*path, ours).partials, name_of(*path));
  } else {
    return false;
  }
  return true;
}

std::string Ledger::directed(std::string_view kind, bool ours) const {
  return fmt::format("{}\t{}\t", kind, ours == flipped_ ? '<' : '>');
}

void Ledger::drop(std::string_view path) {
  FolderRecords& records = shelf_.take_down(folder_of(path));
  erase_named(records.agreed, name_of(path));
  erase_named(records.intended, name_of(path));
  if (path.empty()) return;
  const std::string folder(path);
  folders_.erase(folder);
  // '0' is the byte after '/'.
  folders_.erase(folders_.lower_bound(folder + '/'), folders_.lower_bound(folder + '0'));
}

void Ledger::note(std::string_view row, bool at_once) {
  changed_ = true;
  if (!writing_ || !write_status_) return;
  journal_.add(row);
  if (at_once) write_status_ = journal_.flush();
}

void Ledger::begin_changes() {
  const std::lock_guard lock(mutex_);
  last_run_finished_ = false;
  changes_begun_ = true;
  note("writer\t" + writer_, true);
}

void Ledger::agree(std::string_view path, Record record) {
  const std::string row = format_record(path, record, flipped_);
  const std::lock_guard lock(mutex_);
  ShelvedFolder& records = folder_of(path);
  if (record.kind == Kind::file) shelf_.take_down(records);
  const Record* before = find_named(records.agreed, name_of(path));
  if (before != nullptr && *before == record &&
      !record.source.stamp.refines(before->source.stamp) &&
      !records.intended.contains(name_of(path)))
    return;
  note(row, false);
  erase_named(records.intended, name_of(path));
  set_named(records.agreed, path, std::move(record));
}

void Ledger::forget(std::string_view path) {
  const std::lock_guard lock(mutex_);
  note("forget\t" + escape_field(path), false);
  drop(path);
}

void Ledger::forget_copies(const Ledger& other, const std::vector<std::string>& paths) {
  for (const std::string& theirs : paths) {
    if (const auto path = own_path(other, theirs)) forget(*path);
  }
}

void Ledger::intend(std::string_view path, Record record) {
  record.blocks.clear();
  const std::lock_guard lock(mutex_);
  note(directed("intent", true) + format_record(path, record, flipped_), true);
  set_named(folder_of(path).intended, path, std::move(record));
}

void Ledger::set_partial(std::string_view path, const std::optional<Partial>& partial) {
  const std::lock_guard lock(mutex_);
  ByName<Partial>& partials = folder_of(path).partials;
  if (partial) {
    note(directed("partial", true) + format_partial(path, *partial), true);
    set_named(partials, path, *partial);
  } else if (partials.contains(name_of(path))) {
    note(directed("no-partial", true) + escape_field(path), true);
    erase_named(partials, name_of(path));
  }
}

void Ledger::flush() {
  const std::lock_guard lock(mutex_);
  if (writing_ && write_status_) write_status_ = journal_.flush();
}

Status Ledger::save(bool run_finished) {
  flush();
  // A stopped run leaves its journal: that is quick, and tells the next one to look for litter.
  if (run_finished && may_replace_ && store()) return {};
  const std::lock_guard lock(mutex_);
  return write_status_;
}

void Ledger::mark_outdated() const {
  if (changes_begun_ && has_history_) (void)open_file(stem_ + ".outdated", O_WRONLY | O_CREAT);
}

Status Ledger::store() {
  const std::lock_guard lock(mutex_);
  if (!may_replace_) return Error{ErrorKind::failed, "the state folder cannot be written"};
  if (!readable_) return Error{ErrorKind::failed, "the ledger cannot be read"};
  if (!changed_) return {};
  const std::string fresh = stem_ + ".new";
  Status written = write_stored(fresh);
  if (written) written = checked(std::rename(fresh.c_str(), (stem_ + ".ledger").c_str()));
  if (!written) {
    ::unlink(fresh.c_str());
    return written;
  }
  journal_.remove();
  if (outdated_) ::unlink((stem_ + ".outdated").c_str());
  write_status_ = {};
  changed_ = false;
  return {};
}

Status Ledger::write_stored(const std::string& path) const {
  STAGE_ASSIGN(Fd file, open_file(path, O_WRONLY | O_CREAT | O_TRUNC));
  TableWriter table(kKind, kVersion,
                    [&](std::string_view bytes) { return write_all(file.get(), bytes); });
  table.add("pair\t" + ends_);
  for (const std::string& writer : writers_) table.add("writer\t" + writer);
  for (const bool ours : {true, false}) {
    for (const auto& [folder, records] : ours ? folders_ : reverse_) {
      const auto whole = shelf_.whole(records);
      for (const auto& [name, record] : whole->agreed) {
        table.add(format_record(join_path(folder, name), record, flipped_));
      }
      for (const auto& [name, record] : records.intended) {
        table.add(directed("intent", ours) +
                  format_record(join_path(folder, name), record, flipped_));
      }
      for (const auto& [name, partial] : records.partials) {
        table.add(directed("partial", ours) + format_partial(join_path(folder, name), partial));
      }
    }
  }
  STAGE_TRY(table.finish());
  STAGE_TRY(flush_to_disk(file.get()));
  return file.close();
}

}  // namespace stage
