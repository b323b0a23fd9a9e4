#pragma once

#include "sync/store/catalog.hpp"

namespace stage::backup {

/// The versions that a run lets go.
struct Surplus {
  Spool<Version> rows;
  std::uint64_t versions = 0;
};

/// Each path keeps `most` whole contents, its newest cut one, and any that vanished or that a
/// tagged snapshot has.
Surplus surplus_in(const Catalog& catalog, std::optional<std::size_t> most);

}  // namespace stage::backup
