#pragma once

#include <array>
#include <deque>
#include <map>
#include <unordered_map>

#include "sync/lists/remakeable.hpp"
#include "transports/transport.hpp"

namespace stage {

/// Links count as files, and have no bytes.
struct Amount {
  std::uint64_t bytes = 0;
  std::uint64_t files = 0;

  Amount& operator+=(const Amount& more) {
    bytes += more.bytes;
    files += more.files;
    return *this;
  }
};

/// What a file may also count as. The first three are for a folder, and the rest for a backup.
enum class Share : std::uint8_t { expiring, saved, expiring_unsaved, live, lost, retired, older };

/// A folder with all that lies below it, or one large file.
struct Weight {
  std::string path;
  bool is_folder = true;
  Amount all;
  std::uint64_t folders = 0;
  std::array<Amount, 7> shares{};
  std::int64_t newest = 0;  ///< Of its files' modification times.
  const lists::Remakeable* remakeable = nullptr;
  bool is_a_backup = false;
  /// It is one, lies in one or has one below it, and so is not for `rm` or `--move`.
  bool touches_a_backup = false;
  Weight* parent = nullptr;
  std::vector<const Weight*> children;

  [[nodiscard]] const Amount& of(Share share) const {
    return shares.at(static_cast<std::size_t>(share));
  }
  void count_as(Share share) { shares.at(static_cast<std::size_t>(share)) = all; }
};

/// Sums up a tree whose files come in any order. It keeps its folders and its few largest files.
class Usage {
public:
  Usage() { folder(""); }
  Usage(const Usage&) = delete;
  Usage(Usage&&) = default;
  Usage& operator=(Usage&&) = default;

  /// It is made if need be.
  Weight& folder(std::string_view path);
  void add_file(const Weight& file);
  /// Call once, after the last file.
  void finish();

  [[nodiscard]] const Weight& root() const { return folders_.front(); }
  /// Each after its parent.
  [[nodiscard]] const std::deque<Weight>& folders() const { return folders_; }

  std::map<std::uint32_t, Amount> by_owner;

private:
  std::deque<Weight> folders_;
  std::unordered_map<std::string_view, Weight*> by_path_;
  Weight* latest_ = nullptr;
  std::multimap<std::uint64_t, Weight> largest_;
};

}  // namespace stage
