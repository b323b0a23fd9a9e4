#pragma once

#include "exec/in/tree_writer.hpp"
#include "sync/events.hpp"

// Tars and zips that other programs made, among this machine's files.
namespace stage::exec {

struct ArchiveFile {
  std::string path;
  std::string name;  ///< Its ending says what it is.
};

/// "data", of "data.tar.gz". Empty unless that is the name of a tar or zip.
std::optional<std::string> name_once_extracted(std::string_view name);

/// What it holds. Of a compressed tar, which only reading would tell, this is the least.
Result<Demand> measure_archive(const ArchiveFile& file, const Cancel& cancel);

/// Fails if it is cut short, if a checksum of its own is wrong, or if a name leads out of it.
Status extract_archive(const ArchiveFile& file, TreeWriter& writer, Observer& observer,
                       const Cancel& cancel);

}  // namespace stage::exec
