#include "sync/store/key_files.hpp"

#include <future>

#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/keys/label.hpp"
#include "sync/safety/checks.hpp"
#include "sync/store/store_writer.hpp"

namespace stage::backup {
namespace {

/// By their paths below the root.
using KeyFiles = std::map<std::string, std::string>;

Result<KeyFiles> label_files(const Store& store) {
  STAGE_ASSIGN(const Label label, Label::of(store.place.keys()->job));
  return label.files();
}

Status write_key_files(const Store& store, const KeyFiles& files, const Cancel& cancel) {
  const auto write = [&](const KeyFiles::value_type& file) -> Status {
    WriteTarget target = style_of(store).target(store.at(file.first));
    if (const Entry* there = find_named(store.inventory.key_files, file.first))
      target.replaces = way_at(file.first) ? Checks::named_by_user(target.path, *there)
                                           : Checks::own_file(target.path, *there);
    const auto written = write_whole(store.place.place(), target, file.second, cancel);
    return written ? Status{} : written.error().within("cannot write " + printable(target.path));
  };
  std::vector<std::future<Status>> writes;
  for (const auto& file : files) writes.push_back(std::async(std::launch::async, write, file));
  for (auto& outcome : writes) STAGE_TRY(outcome.get());
  return {};
}

std::set<std::string> lost_key_files(const Store& store) {
  std::set<std::string> lost{std::string(kRecipe), std::string(kSecondLabel)};
  for (const auto& [path, entry] : store.inventory.key_files) {
    if (const auto name = way_at(path)) {
      for (const std::string& file : files_of_way(*name)) lost.insert(file);
    }
  }
  for (const auto& [path, entry] : store.inventory.key_files) lost.erase(path);
  return lost;
}

bool is_locked_for_good(const Store& store) {
  return store.place.keys()->job.has_no_key_file &&
         std::ranges::none_of(store.inventory.key_files,
                              [](const auto& file) { return way_at(file.first).has_value(); });
}

Problem no_way_in() {
  return {
      Problem::What::damaged,
      std::string(kKeys),
      {ErrorKind::damaged, "the key that the passphrase opened is lost, so nothing can be restored",
       "copy that folder from a second copy of the backup, or begin a new backup"}};
}

}  // namespace

Status write_label(const Store& store, const Cancel& cancel) {
  STAGE_ASSIGN(const KeyFiles files, label_files(store));
  return write_key_files(store, files, cancel);
}

Status write_way_in(const Store& store, std::string_view name, const std::string& bytes,
                    const Cancel& cancel) {
  const auto [first, spare] = files_of_way(name);
  return write_key_files(store, {{first, bytes}, {spare, bytes}}, cancel);
}

bool has_all_key_files(const Store& store) {
  return !store.place.is_encrypted() ||
         (lost_key_files(store).empty() && !is_locked_for_good(store));
}

Status mend_key_files(const Store& store, Observer& observer, const Cancel& cancel) {
  if (has_all_key_files(store)) return {};
  if (is_locked_for_good(store)) observer.on_problem(no_way_in());
  STAGE_ASSIGN(KeyFiles files, label_files(store));
  STAGE_ASSIGN(const auto ways, read_ways_in(store.place.place(), store.root.path, cancel));
  for (const auto& [name, way] : ways) {
    for (const std::string& path : files_of_way(name))
      files[path] = way.copies[0].value_or(way.copies[1].value_or(""));
  }
  const std::set<std::string> lost = lost_key_files(store);
  std::erase_if(files, [&lost](const auto& file) { return !lost.contains(file.first); });
  for (const auto& [path, bytes] : files)
    observer.on_note(path + " was lost, and is written again");
  const Status written = write_key_files(store, files, cancel);
  return ends_the_run(written) ? written : Status{};
}

Status check_key_files(const Store& store, Observer& observer, const Cancel& cancel) {
  if (!store.place.is_encrypted()) return {};
  const auto report = [&observer](const std::string& path, const char* what, std::string hint) {
    observer.on_problem(
        {Problem::What::damaged, path, {ErrorKind::damaged, what, std::move(hint)}});
  };
  if (is_locked_for_good(store)) observer.on_problem(no_way_in());
  const std::set<std::string> lost = lost_key_files(store);
  for (const std::string& path : lost)
    report(path, "it is lost", "the next backup writes it again");

  STAGE_ASSIGN(const auto ways, read_ways_in(store.place.place(), store.root.path, cancel));
  for (const auto& [name, way] : ways) {
    if (way.copies[0] && way.copies[1] && way.copies[0] != way.copies[1])
      report(files_of_way(name)[0], "it differs from its spare",
             name == kPassphraseName ? "set it again with stage key add"
                                     : "remove that key with stage key, and add it again");
  }
  STAGE_ASSIGN(const KeyFiles label, label_files(store));
  for (const auto& [path, bytes] : label) {
    if (lost.contains(path)) continue;
    STAGE_ASSIGN(const std::string found,
                 read_start(store.place.place(), store.at(path), bytes.size() + 1, cancel));
    // Another release of zstd may compress the same table in another way.
    if (found == bytes || expanded(found, kKiB).value_or("") == expanded(bytes, kKiB)) continue;
    const Status written = write_key_files(store, {{path, bytes}}, cancel);
    report(path, "it was changed", written ? "it has been written again" : "do not run it");
  }
  return {};
}

}  // namespace stage::backup
