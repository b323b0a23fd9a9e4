#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace stage {

/// Any number of byte strings, to be read back in order. All but the first few megabytes go,
/// compressed, into a file without a name in $TMPDIR or /var/tmp. What finds no room there stays in
/// memory.
class ByteSpool {
public:
  class Reader {
  public:
    Reader(const ByteSpool& spool, std::size_t first_block, std::size_t end_block)
        : spool_(&spool), next_block_(first_block), end_block_(end_block) {}
    /// It holds until the next call. Throws if the file cannot be read, as a stream that merely
    /// ended would pass for a whole one.
    std::optional<std::string_view> next();

  private:
    const ByteSpool* spool_;
    std::size_t next_block_;
    std::size_t end_block_;
    std::string block_;
    std::size_t position_ = 0;
  };

  void add(std::string_view record);
  /// Gives the number of the block in which the next record will lie.
  std::size_t end_block();

  /// Any number may read at once, while nothing is added.
  [[nodiscard]] Reader read() const { return {*this, 0, blocks_.size() + 1}; }

private:
  struct Block {
    std::string in_memory;
    std::uint64_t offset = 0;
    std::size_t size_in_file = 0;
    bool is_compressed = false;
  };

  [[nodiscard]] std::string bytes_of(std::size_t block) const;

  std::vector<Block> blocks_;
  std::string open_block_;
  Fd file_;
  std::uint64_t file_size_ = 0;
  bool file_is_full_ = false;
};

/// Sorts byte strings by their keys, in bounded memory. Equal keys keep their order.
class ByteSorter {
public:
  void add(std::string_view key, std::string_view record);
  ByteSpool finish() &&;

private:
  void sort_held();
  void spill();

  /// Records that are not yet in a run, each with its key.
  std::string held_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> starts_and_sizes_;
  ByteSpool runs_;
  std::vector<std::size_t> run_ends_;
};

/// A length in four bytes, and then `bytes`.
void append_sized(std::string& out, std::string_view bytes);
std::string_view take_sized(std::string_view& in);

}  // namespace stage
