#include "sync/store/locate.hpp"

#include <algorithm>

namespace stage::backup {
namespace {

using CopyState = StoredCopy::State;

CopyState state_in_pack(const Store& store, const Body& body) {
  const auto pack = store.inventory.packs.find(body.stored.pack);
  if (pack == store.inventory.packs.end()) return CopyState::missing;
  const std::uint64_t length = pack->second.sound_length(store.place.shape_of(pack->first).get());
  return body.stored.offset + body.size <= length ? CopyState::there : CopyState::damaged;
}

std::uint32_t short_hash_of(std::string_view path) {
  return static_cast<std::uint32_t>(Digest::of(path).low);
}

}  // namespace

Location StoredCopy::location(const Store& store, const Version& version) const {
  const Body body = version.body();
  if (in == Stored::In::pack) return {store.tar_path(body.stored.pack), body.stored.offset};
  return {in == Stored::In::own_name ? version.path : version_path(body.digest)};
}

// In an encrypted backup a note is of a whole pack, as its name would confirm a guess at a digest.
std::string StoredCopy::damage_note(const Store& store, const Version& version) const {
  return damage_note_path(location(store, version).path,
                          store.place.is_encrypted() ? Digest() : version.body().digest);
}

std::vector<StoredCopy> locate(const Store& store, const Version& version,
                               std::optional<Digest> under_its_name) {
  std::vector<StoredCopy> copies;
  if (!version.has_content()) return copies;
  const Body body = version.body();
  if (const auto loose = store.inventory.versions.find(body.digest)) {
    const bool fits = loose->is_plain && loose->stamp.size == body.size;
    copies.push_back({Stored::In::versions, fits ? CopyState::there : CopyState::damaged});
  }
  if (body.stored.in == Stored::In::pack)
    copies.push_back({Stored::In::pack, state_in_pack(store, body)});
  if (under_its_name == body.digest && !store.place.is_encrypted())
    copies.push_back({Stored::In::own_name, CopyState::there});
  if (copies.empty()) copies.push_back({body.stored.in, CopyState::missing});

  const auto& notes = store.inventory.damage_notes;
  for (StoredCopy& copy : copies) {
    if (copy.state == CopyState::there && !notes.empty() &&
        notes.contains(copy.damage_note(store, version)))
      copy.state = CopyState::doubted;
  }
  if (copies.size() > 1) std::ranges::stable_sort(copies, {}, &StoredCopy::state);
  return copies;
}

bool is_stored(const Store& store, const Version& version, std::optional<Digest> under_its_name) {
  const std::vector<StoredCopy> copies = locate(store, version, under_its_name);
  return !copies.empty() && copies[0].state == CopyState::there;
}

bool is_in_versions(const Store& store, Digest digest, std::uint64_t size) {
  Version version{{.stamp = {size}, .digest = digest}};
  version.stored.in = Stored::In::versions;
  return is_stored(store, version, std::nullopt);
}

ArchivedItem archived(const Store& store, const Version& version,
                      std::optional<Digest> under_its_name) {
  ArchivedItem item{version};
  for (const StoredCopy& copy : locate(store, version, under_its_name)) {
    const Location location = copy.location(store, version);
    item.locations.push_back({store.at(location.path), location.offset});
  }
  return item;
}

void PackedContent::add(const Item& item, PackId pack, std::uint64_t offset) {
  known_.push_back({item.digest, short_hash_of(item.path), pack, offset});
  is_sorted_ = false;
}

std::optional<Stored> PackedContent::find(const Item& item) {
  if (!std::exchange(is_sorted_, true)) std::ranges::sort(known_);
  const auto begin = std::ranges::lower_bound(known_, item.digest, {}, &Known::digest);
  const auto end = std::ranges::upper_bound(known_, item.digest, {}, &Known::digest);
  if (begin == end) return std::nullopt;
  const std::uint32_t name = short_hash_of(item.path);
  const auto after = std::ranges::upper_bound(begin, end, name, {}, &Known::name);
  const Known& best = *std::prev(after != begin && std::prev(after)->name == name ? after : end);
  return Stored::packed(best.pack, best.offset);
}

}  // namespace stage::backup
