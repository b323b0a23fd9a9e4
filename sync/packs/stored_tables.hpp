#pragma once

#include "sync/state/table.hpp"

// Tables that lie in a place: manifests, indexes, and lists of shards.
namespace stage {

struct TableFormat {
  std::string_view kind;
  int version = 1;  ///< To write, or the newest to read.
};

/// A table to be read. It gets its outcome, with `damaged` for wrong content.
struct TableFile {
  std::string path;
  Entry entry;
  std::function<bool(const Row&)> take_row;
  Status outcome = cancelled_error();
  int version = 0;  ///< As its first line has it.
};

/// Reads them all in one stream.
Status read_tables(Transport& place, TableFormat format, std::vector<TableFile>& tables,
                   const Cancel& cancel);

/// A table with the rows that `fill` adds.
Result<std::string> table_bytes(TableFormat format, const std::function<void(TableWriter&)>& fill);

}  // namespace stage
