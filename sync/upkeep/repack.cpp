#include "sync/upkeep/repack.hpp"

#include "base/text.hpp"
#include "sync/packs/archive.hpp"
#include "sync/packs/packing.hpp"
#include "sync/store/commit.hpp"

namespace stage::backup {
namespace {

/// Old packs take up room until a manifest names their successors.
constexpr std::uint64_t kMostBytesUncommitted = kGiB;

class Repacker {
public:
  Repacker(const StoreWriter& writer, const std::function<void(PackId)>& done,
           const Endpoints& ends)
      : writer_(writer), store_(writer.store), done_(done), ends_(ends) {}

  Status repack(const std::set<PackId>& packs) {
    Sorter<Version> by_place;
    for (const Version& version : store_.catalog.versions()) {
      const auto& [in, pack, offset, copy_time] = version.stored;
      if (in == Stored::In::pack && packs.contains(pack))
        by_place.add(number_key(pack.snapshot, pack.index, pack.salt, offset), version);
    }
    for (Cursor<Version> next = by_place.finish().read(); next.front() != nullptr;) {
      const PackId pack = next.front()->stored.pack;
      std::vector<Version> rows;
      for (; next.front() != nullptr && next.front()->stored.pack == pack; next.pop())
        rows.push_back(std::move(*next.front()));
      Status written = rewrite(pack, rows);
      if (written.is(ErrorKind::no_space) && !retired_.empty()) {
        STAGE_TRY(retire());
        written = rewrite(pack, rows);
      }
      if (ends_the_run(written)) return written;
      if (!written)
        ends_.observer.on_problem({Problem::What::failed, store_.tar_path(pack),
                                   written.error().within("it was kept as it is")});
      if (uncommitted_bytes_ >= kMostBytesUncommitted) STAGE_TRY(retire());
    }
    return retire();
  }

private:
  Status rewrite(PackId old, std::vector<Version> rows) {
    // It keeps its place in the order of names, which is the order in which to extract.
    const PackId fresh = PackId::fresh(old.snapshot, old.index);
    Archive archive(store_.place, store_.root.path);
    std::vector<PackSource> sources;
    std::map<std::uint64_t, std::size_t> member_at;
    for (const Version& row : rows) {
      if (member_at.emplace(row.stored.offset, sources.size()).second)
        sources.push_back(
            {row, archive.add_copy(row, {store_.at(store_.tar_path(old)), row.stored.offset})});
    }
    const Entry& tar = store_.inventory.packs.at(old).tar;
    STAGE_ASSIGN(const std::vector<Member> members, write_pack(archive, sources, fresh, tar));
    for (Version& row : rows) {
      row.stored = Stored::packed(fresh, members.at(member_at.at(row.stored.offset)).offset);
      moved_.add(row.key(), row);
    }
    retired_.push_back(old);
    uncommitted_bytes_ += store_.inventory.packs.at(old).size();
    return {};
  }

  Result<std::vector<Member>> write_pack(Archive& archive, const std::vector<PackSource>& sources,
                                         PackId id, const Entry& old_tar) const {
    Result<std::vector<Member>> landed = cancelled_error();
    PackWriter pack(ends_, writer_.style(), [&](const Pack& written, const Status& outcome) {
      if (outcome) store_.place.learn(id, written.shape);
      landed = outcome ? Result<std::vector<Member>>(written.members) : outcome.error();
    });
    pack.open(store_.at(id.stem()), old_tar.stamp.size / 2, old_tar.mode | 0600);
    Status read;
    const PackingHooks hooks{
        [](std::size_t, const Item&) { return true; },
        [&](std::size_t index, const Error& cause) {
          read =
              cause.within(printable(sources[index].item.path))
                  .with_hint("run stage check --read-data and a backup, or forget that file too");
        }};
    STAGE_TRY(pack_in_order(archive, sources, false, pack, hooks, ends_));
    STAGE_TRY(read);
    if (pack.stopped())
      return first_cause(pack.finish(),
                         Error{ErrorKind::no_space, "there is no room to rewrite it"})
          .error();
    pack.seal();
    STAGE_TRY(pack.finish());
    return landed;
  }

  Status retire() {
    if (retired_.empty()) return {};
    store_.catalog.add(moved_.finish());
    STAGE_TRY(commit(writer_, ends_.cancel));
    Spool<std::string> files;
    for (const PackId old : std::exchange(retired_, {})) {
      for (const auto& [path, file] : store_.inventory.packs.at(old).files()) files.add(path);
      done_(old);
    }
    uncommitted_bytes_ = 0;
    return writer_.remove(files, ends_.cancel);
  }

  const StoreWriter& writer_;
  Store& store_;
  const std::function<void(PackId)>& done_;
  const Endpoints& ends_;
  Sorter<Version> moved_;
  std::vector<PackId> retired_;
  std::uint64_t uncommitted_bytes_ = 0;
};

}  // namespace

Status repack(const StoreWriter& writer, const std::set<PackId>& packs,
              const std::function<void(PackId)>& done, const Endpoints& ends) {
  return packs.empty() ? Status{} : Repacker(writer, done, ends).repack(packs);
}

}  // namespace stage::backup
