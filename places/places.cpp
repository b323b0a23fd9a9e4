#include "places/places.hpp"

#include <algorithm>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "places/kinds/table.hpp"

namespace stage {

Places::Places(const Cancel& its_cancel, Access its_access)
    : access(std::move(its_access)), cancel(its_cancel), kinds_(all_place_kinds(access)) {}

PlaceKind& Places::kind_of(const std::string& host) const {
  // Between them, the local and the SSH kind claim every host.
  return **std::find_if(kinds_.rbegin(), kinds_.rend(),
                        [&](const auto& kind) { return kind->claims(host); });
}

std::vector<std::string> Places::names_of(const PlaceKind& kind) const {
  std::vector<std::string> names = kind.names();
  std::erase_if(names, [&](const std::string& name) { return &kind_of(name) != &kind; });
  return names;
}

Result<Transport*> Places::open(const Place& place) {
  auto opened = kind_of(place.host).open(place.host, cancel);
  return opened ? opened : with_spelling_hint(opened.error(), place.host);
}

void Places::close_kind_of(const Place& place) {
  const PlaceKind* kind = &kind_of(place.host);
  auto fresh = all_place_kinds(access);
  for (std::size_t i = 0; i < kinds_.size(); ++i) {
    if (kinds_[i].get() == kind) kinds_[i] = std::move(fresh[i]);
  }
}

Error Places::with_spelling_hint(const Error& failure, const std::string& host) const {
  if (failure.reason != Reason::unknown_host) return failure;
  if (lowercase(host) == "s3") return failure.with_hint("for a bucket, write s3://BUCKET/PATH");
  std::vector<std::string> known;
  for (const auto& kind : kinds_) {
    for (std::string& name : names_of(*kind)) known.push_back(std::move(name));
  }
  const std::string typed = ssh::without_user(host);
  if (std::find(known.begin(), known.end(), typed) != known.end()) return failure;
  return failure.with_hint(suggestion(typed, known, failure.hint));
}

cluster::SiteFolder Places::at_site(const Place& place, Transport& transport,
                                    const Resolved& root) const {
  return {.transport = transport,
          .site = site_of(place.host),
          .shown = place.shown(),
          .typed_path = place.transport_path(),
          .root = root};
}

}  // namespace stage
