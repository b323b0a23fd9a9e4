#pragma once

#include <mutex>

#include "base/files.hpp"
#include "sync/packs/item.hpp"

namespace stage::exec {

/// What an input holds. Its digest depends only on names and content, however those were packed.
struct InputSum {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  Digest digest;
};

/// Writes a new tree on the node's disk. Nobody looks before it is done and a crash ends the job,
/// so it needs no temporary names and no flushing. Safe from any thread.
class TreeWriter {
public:
  /// The path "" is `root` itself.
  explicit TreeWriter(std::string root) : root_(std::move(root)) {}

  [[nodiscard]] std::string at(std::string_view path) const;
  Status add_folder(std::string_view path) const;
  [[nodiscard]] Result<Fd> begin_file(const backup::Item& file) const;
  /// `file` has its digest by now.
  Status end_file(Fd written, const backup::Item& file);
  /// Gives a file that has been written a second name.
  Status add_hard_link(const backup::Item& file, std::string_view first_name);
  void add_link(const backup::Item& link);
  /// Makes the links. As they come last, nothing is ever written through one.
  Result<InputSum> finish();

private:
  void count(const backup::Item& item);

  std::string root_;
  std::mutex mutex_;
  std::vector<backup::Item> links_;
  InputSum sum_;
};

}  // namespace stage::exec
