#pragma once

#include "sync/keys/job_key.hpp"
#include "transports/transport.hpp"

// An encrypted backup's manifests, indexes, marks and locks are sealed: age files that both the
// backup key and the job key open. Anyone could make such a file, so each ends with a MAC of its
// name and content, in a frame that zstd skips.
namespace stage::backup {

/// Transport::put(), sealing all but the parts of packs. Those must be encrypted already.
Status put_sealed(Transport& place, const JobKey& key, Queue<Piece>& pieces, WriteSink& sink,
                  const Cancel& cancel);

/// Takes the whole of the sealed file at `path`, and gives `sink` its content. That counts only if
/// it ends well: anything but what was written under this name is `damaged`.
std::shared_ptr<ReadSink> unsealer(const JobKey& key, std::string_view path, ReadSink& sink);

}  // namespace stage::backup
