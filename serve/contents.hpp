#pragma once

#include "transports/sftp/helper/messages.hpp"

// The helper's own ways of reading and writing files.
namespace stage::serve {

/// Writes `data`, with the borrowed bytes amid it. Those from a sparse file keep their holes.
Status write_spliced(int fd, std::uint64_t offset, std::string_view data,
                     const std::vector<Borrowed>& borrowed);

/// Under its temporary name, which then becomes its own or is removed.
sftp::helper::SmallWritten write_small(const sftp::helper::SmallWrite& file, std::string_view data);

sftp::helper::Compressed compress(const Compression& work);

/// Empty unless it has the stamp, once it has been read.
std::optional<std::string> read_small(const sftp::helper::SmallRead& file);

}  // namespace stage::serve
