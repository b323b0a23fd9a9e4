#pragma once

#include "transports/s3/store.hpp"

// An object is whole or absent, so nothing here goes by a temporary name.
namespace stage::s3 {

/// Where an object is to go.
struct Spot {
  std::string path;
  /// What an upload in parts is known by meanwhile. See OpenUpload.
  std::string temporary;
  /// Without this, the key must be free.
  std::optional<Stamp> replaces;
};

/// In one request. `entry` gives its kind, mode and time.
Result<Entry> publish_whole(Store& store, const Spot& spot, const Entry& entry,
                            std::string_view content, const Cancel& cancel,
                            const std::function<void(std::uint64_t)>& on_sent = {});

/// By the server itself. Fails as `changed` if the original is no longer that version.
Result<Entry> publish_copy(Store& store, const Spot& spot, const Entry& entry, const Key& from,
                           const Object& original, const Cancel& cancel);

}  // namespace stage::s3
