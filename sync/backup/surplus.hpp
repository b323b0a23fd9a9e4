#pragma once

#include "sync/store/catalog.hpp"

namespace stage::backup {

/// What --keep-versions lets go.
struct Surplus {
  Spool<Version> rows;
  std::uint64_t versions = 0;
};

/// Each path keeps `most` contents, its newest included, and besides those any that vanished or
/// that a tagged snapshot has.
Surplus surplus_in(const Catalog& catalog, std::size_t most);

}  // namespace stage::backup
