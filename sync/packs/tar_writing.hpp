#pragma once

#include "sync/packs/item.hpp"

struct archive;

namespace stage::backup {

constexpr std::uint64_t kTarBlock = 512;

/// `take` gets its bytes, and returns false once it wants no more, not even padding.
std::shared_ptr<archive> open_tar(std::function<bool(std::string_view)> take);
Status write_tar_header(archive& tar, const Item& item);

/// What comes before and after the data, in a tar of this one file.
Result<std::string> tar_start(const Item& file);
std::string tar_end(std::uint64_t size);

}  // namespace stage::backup
