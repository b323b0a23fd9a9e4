#pragma once

#include "base/files.hpp"
#include "sync/state/table.hpp"

namespace stage {

/// An append-only file of rows, each with its own checksum, so that a kill costs at most the last.
class Journal {
public:
  /// `first_row` says what the journal is of.
  Journal(std::string path, std::string first_row)
      : path_(std::move(path)), first_row_(std::move(first_row)) {}

  static Status read_rows(std::string_view text, const std::function<bool(const Row&)>& take_row);

  /// Gives every sound row to `take_row`, and says whether there was a journal.
  Result<bool> replay(const std::function<bool(const Row&)>& take_row) const;

  void add(std::string_view row);
  /// Hands the rows to the system, where a kill cannot lose them.
  Status flush();
  void remove();

private:
  std::string path_;
  std::string first_row_;
  Fd file_;
  std::string pending_;
};

}  // namespace stage
