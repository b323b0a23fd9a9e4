#include "base/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <queue>
#include <stdexcept>

#include "base/compression.hpp"
#include "base/machine.hpp"
#include "base/paths.hpp"
#include "base/units.hpp"

namespace stage {
namespace {

constexpr std::size_t kSpoolBlock = 64 * kKiB;
constexpr std::size_t kBlocksInMemory = 32;
constexpr std::size_t kSortedAtOnce = 8 * kMiB;

/// Not in /tmp, which is often memory.
Fd nameless_file() {
  const std::string chosen = environment("TMPDIR");
  std::string path = join_path(chosen.empty() ? "/var/tmp" : chosen, "stage-XXXXXX");
  Fd file(::mkostemp(path.data(), O_CLOEXEC));
  if (file) ::unlink(path.c_str());
  return file;
}

std::string unsqueezed(std::string_view bytes) {
  auto block = expanded(bytes, kGiB);
  if (!block) throw std::runtime_error("a temporary file is damaged");
  return std::move(*block);
}

std::string_view key_in(std::string_view keyed) { return take_sized(keyed); }

std::string_view record_in(std::string_view keyed) {
  take_sized(keyed);
  return keyed;
}

}  // namespace

void append_sized(std::string& out, std::string_view bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  out.append(reinterpret_cast<const char*>(&size), sizeof size);
  out += bytes;
}

std::string_view take_sized(std::string_view& in) {
  std::uint32_t size = 0;
  std::memcpy(&size, in.data(), sizeof size);
  const std::string_view bytes = in.substr(sizeof size, size);
  in.remove_prefix(sizeof size + size);
  return bytes;
}

std::optional<std::string_view> ByteSpool::Reader::next() {
  for (; position_ == block_.size(); position_ = 0) {
    if (next_block_ == end_block_) return std::nullopt;
    block_ = spool_->bytes_of(next_block_++);
  }
  std::string_view rest = std::string_view(block_).substr(position_);
  const std::string_view record = take_sized(rest);
  position_ = block_.size() - rest.size();
  return record;
}

void ByteSpool::add(std::string_view record) {
  append_sized(open_block_, record);
  if (open_block_.size() >= kSpoolBlock) end_block();
}

std::size_t ByteSpool::end_block() {
  const bool stays = blocks_.size() < kBlocksInMemory;
  const std::string bytes = stays ? open_block_ : squeezed(open_block_);
  open_block_.clear();
  if (blocks_.size() == kBlocksInMemory) file_ = nameless_file();
  file_is_full_ = file_is_full_ || (!stays && !write_all(file_.get(), bytes));
  if (stays || file_is_full_) {
    blocks_.push_back({.in_memory = bytes, .is_compressed = !stays});
  } else {
    blocks_.push_back({.offset = file_size_, .size_in_file = bytes.size(), .is_compressed = true});
    file_size_ += bytes.size();
  }
  return blocks_.size();
}

std::string ByteSpool::bytes_of(std::size_t block) const {
  if (block == blocks_.size()) return open_block_;
  const Block& kept = blocks_[block];
  if (kept.size_in_file == 0)
    return kept.is_compressed ? unsqueezed(kept.in_memory) : kept.in_memory;
  const auto bytes = read_at(file_.get(), kept.offset, kept.size_in_file);
  if (!bytes) throw std::runtime_error("cannot read a temporary file: " + bytes.error().message);
  return unsqueezed(*bytes);
}

void ByteSorter::add(std::string_view key, std::string_view record) {
  const std::size_t start = held_.size();
  append_sized(held_, key);
  held_ += record;
  starts_and_sizes_.emplace_back(start, held_.size() - start);
  if (held_.size() >= kSortedAtOnce - kSpoolBlock) spill();
}

void ByteSorter::sort_held() {
  std::ranges::stable_sort(starts_and_sizes_, {}, [this](const auto& held) {
    return key_in({held_.data() + held.first, held.second});
  });
}

void ByteSorter::spill() {
  sort_held();
  for (const auto& [start, size] : starts_and_sizes_) runs_.add({held_.data() + start, size});
  run_ends_.push_back(runs_.end_block());
  held_.clear();
  starts_and_sizes_.clear();
}

ByteSpool ByteSorter::finish() && {
  ByteSpool sorted;
  if (run_ends_.empty()) {
    sort_held();
    for (const auto& [start, size] : starts_and_sizes_)
      sorted.add(record_in({held_.data() + start, size}));
    return sorted;
  }
  spill();
  using Head = std::tuple<std::string_view, std::size_t, std::string_view>;  // Key, run, record.
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  std::vector<ByteSpool::Reader> runs;
  runs.reserve(run_ends_.size());
  const auto advance = [&](std::size_t run) {
    if (const auto keyed = runs[run].next()) heads.emplace(key_in(*keyed), run, record_in(*keyed));
  };
  for (std::size_t run = 0; run < run_ends_.size(); ++run) {
    runs.emplace_back(runs_, run == 0 ? 0 : run_ends_[run - 1], run_ends_[run]);
    advance(run);
  }
  while (!heads.empty()) {
    const auto [key, run, record] = heads.top();
    heads.pop();
    sorted.add(record);
    advance(run);
  }
  return sorted;
}

}  // namespace stage
