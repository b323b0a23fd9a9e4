#pragma once

#include "base/files.hpp"
#include "sync/state/table.hpp"

namespace stage {

/// An append-only file of rows, each with its own checksum, so that a kill costs at most the last.
/// Once it cannot be written, its rows go to a file of the same name in the spare folder.
class Journal {
public:
  using TakeRow = std::function<bool(const Row&)>;

  /// `first_row` says what the journal is of.
  Journal(const std::string& path, std::string first_row);

  static Status read_rows(std::string_view text, const TakeRow& take_row);

  /// Each gives every sound row to `take_row`, and says whether there was such a file.
  /// The spare's rows are the later ones.
  Result<bool> replay(const TakeRow& take_row) const;
  Result<bool> replay_spare(const TakeRow& take_row);

  void add(std::string_view row);
  /// Hands the rows to the system, where a kill cannot lose them.
  Status flush();
  void use_spare() { uses_spare_ = true; }
  /// Both files.
  void remove();

private:
  Status append(const std::string& path, const std::string& rows);

  std::string path_;
  std::string spare_path_;
  std::string first_row_;
  std::string pending_;
  /// The file that this run has written its heading to.
  std::string begun_;
  bool uses_spare_ = false;
};

}  // namespace stage
