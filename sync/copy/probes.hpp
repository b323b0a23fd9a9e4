#pragma once

#include "sync/formats/glimpse.hpp"
#include "transports/transport.hpp"

namespace stage {

/// Content that lies in a file, from `offset` on.
struct Probe {
  std::string path;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};

/// For files whose bytes do not pass anyway: it reads just their ends. One that cannot be read is
/// unknown.
Result<std::vector<Wholeness>> probe_wholeness(Transport& place, const std::vector<Probe>& files,
                                               const Cancel& cancel);

}  // namespace stage
