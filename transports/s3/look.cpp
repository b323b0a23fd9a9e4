#include "transports/s3/look.hpp"

#include <algorithm>
#include <future>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "transports/http/workers.hpp"
#include "transports/resolution.hpp"

namespace stage::s3 {
namespace {

std::launch launch_for(Haste haste) {
  return haste == Haste::yes ? std::launch::async : std::launch::deferred;
}

Entry plain_folder(Time time = {}) {
  return {.kind = Kind::folder, .mode = kUsualFolderMode, .stamp = {0, time}};
}

}  // namespace

Result<Entry> look_at_file(Store& store, const Key& key, const Cancel& cancel) {
  STAGE_ASSIGN(Object object, store.objects.describe(key, cancel));
  if (object.entry.kind != Kind::link) return std::move(object.entry);
  STAGE_ASSIGN(auto read, store.objects.read(key, 0, object.entry.stamp.size, cancel));
  if (!read.first.holds(object.entry.stamp)) return changed_while_read();
  object.entry.target = std::move(read.second);
  return std::move(object.entry);
}

Result<Entry> look_at_folder(Store& store, const Key& key, Haste haste, const Cancel& cancel) {
  const Key marker = key.as_folder();
  auto listing = std::async(launch_for(haste), [&] {
    return store.objects.list(marker, "", 1, /*is_deep=*/true, cancel);
  });
  const auto own = key.name.empty() ? no_such_object() : store.objects.describe(marker, cancel);
  if (own) {
    Entry folder = plain_folder(own->entry.stamp.mtime);
    // Another program's marker has no mode.
    if (own->metadata.contains("x-amz-meta-mode")) folder.mode = own->entry.mode;
    return folder;
  }
  if (ends_the_run(own)) return own.error();
  STAGE_ASSIGN(const Page page, listing.get());
  if (!page.items.empty())
    return plain_folder(page.items[0].second.value_or(Object()).entry.stamp.mtime);
  return key.name.empty() || page.next ? Result<Entry>(plain_folder()) : no_such_object();
}

Result<Entry> look_at(Store& store, const std::string& path, Haste haste, const Cancel& cancel) {
  if (const auto upload = store.open_uploads.find(path)) return upload->entry();
  STAGE_ASSIGN(const Key key, Key::of(path));
  if (key.bucket.empty()) return plain_folder();
  auto looking =
      std::async(launch_for(haste), [&] { return look_at_folder(store, key, haste, cancel); });
  auto found = key.name.empty() ? no_such_object() : look_at_file(store, key, cancel);
  // Where both have the name, the folder counts, as it does in a listing.
  if (!ends_the_run(found) && (!found || haste == Haste::yes)) {
    auto folder = looking.get();
    if (folder || (!found && !folder.is(ErrorKind::not_found))) found = std::move(folder);
  }
  if (found) found->name = name_of(path);
  return found;
}

Result<Resolved> resolve_path(Store& store, const std::string& path, const Cancel& cancel) {
  if (std::ranges::count(split(path, '/'), "..") > 0)
    return usage_error("a path in S3 cannot have .. in it", "write it from its bucket");
  const std::vector<std::string> prefixes = path_prefixes('/' + path);
  std::vector<PrefixAnswer> answers(prefixes.size(), cancelled_error());
  const auto look = [&](std::size_t index, const Cancel& stop) {
    return look_at(store, prefixes[index], Haste::yes, stop);
  };
  const auto take = [&](std::size_t index, PrefixAnswer answer) {
    // Keys may be good for one folder of a bucket, and for nothing above it.
    if (index > 0 && answer.is(ErrorKind::denied)) answer = plain_folder();
    if (answer && answer->kind == Kind::link)
      answer = usage_error(printable(prefixes[index]) + " is a link, and none is followed in S3",
                           "name the folder that holds it");
    if (answer) answer->target = prefixes[index];
    if (answer.is(ErrorKind::not_found)) store.vacancies.add(prefixes[index]);
    answers[index] = std::move(answer);
  };
  STAGE_TRY(http::answer_each(prefixes.size(), cancel, look, take));
  return resolve_from(prefixes, answers);
}

}  // namespace stage::s3
