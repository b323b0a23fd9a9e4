#include "sync/restore/slices.hpp"

#include "base/paths.hpp"

namespace stage::backup {
namespace {

class Slicer {
public:
  explicit Slicer(const IgnoreRules& markers) : markers_(markers) {}

  void add(WantedItem next) {
    const std::string path = next.item().path;
    while (!folders_.empty() && !is_within(path, folders_.back().item().path)) folders_.pop_back();
    ByName<WantedItem>& slice = next.is_entangled ? last_ : present_;
    if (next.is_entangled) add_open_folders(slice);
    if (next.item().kind == Kind::folder) {
      folders_.push_back(next);
      present_.emplace(path, next);
    }
    slice.emplace_hint(slice.end(), path, std::move(next));
  }

  [[nodiscard]] std::size_t size() const { return present_.size(); }

  Slice cut() {
    add_open_folders(last_);
    Slice slice{std::exchange(present_, {})};
    add_open_folders(present_);
    for (auto next = slice.items.begin(); next != slice.items.end();) {
      auto& [path, wanted] = *next;
      if (wanted.item().is_file() && last_.contains(parent_of(path)) &&
          markers_.excludes(name_of(path), false) == true) {
        last_.insert(slice.items.extract(next++));
        continue;
      }
      if (wanted.item().kind == Kind::folder && last_.contains(path)) {
        slice.unfinished_folders.insert(path);
        // The later slices must be able to write in it.
        if (!wanted.there) wanted.archived.item.mode |= 0700;
      }
      ++next;
    }
    return slice;
  }

  Slice finish() && {
    last_.merge(present_);
    return {std::move(last_), {}, true};
  }

private:
  void add_open_folders(ByName<WantedItem>& slice) const {
    for (const WantedItem& folder : folders_) slice.try_emplace(folder.item().path, folder);
  }

  const IgnoreRules& markers_;
  /// Those that hold the present path.
  std::vector<WantedItem> folders_;
  ByName<WantedItem> present_;
  ByName<WantedItem> last_;
};

}  // namespace

Status for_each_slice(const Spool<WantedItem>& items, std::size_t slice_size,
                      const IgnoreRules& markers, const std::function<Status(Slice)>& restore) {
  Slicer slicer(markers);
  for (WantedItem& next : items.read()) {
    if (slicer.size() >= slice_size) STAGE_TRY(restore(slicer.cut()));
    slicer.add(std::move(next));
  }
  return restore(std::move(slicer).finish());
}

}  // namespace stage::backup
