#pragma once

#include <map>
#include <memory>

#include "sync/events.hpp"
#include "sync/scan/git_scope.hpp"

namespace stage {

constexpr std::string_view kIgnoreFile = ".stageignore";

/// The paths of --files-from, as a tree of names.
struct Selection {
  bool whole = false;  ///< Named itself, so everything below it is wanted too.
  std::map<std::string, Selection> children;

  /// Fails if the path would leave the source.
  Status add(std::string_view path);
  /// Absolute paths wait under this name, which no file can have, until the source is known.
  static constexpr const char* kAbsolute = "/";
  std::vector<std::string> take_absolute_paths();
};

/// One of `count` fixed parts of a tree's files. Every part has all the folders.
struct Partition {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  [[nodiscard]] bool is_part() const { return count > 1; }
  [[nodiscard]] bool holds(std::string_view path) const;
  /// For a file's name. Empty for the whole.
  [[nodiscard]] std::string label() const;
};

/// The sizes and ages of the files that are wanted. Folders are always entered.
struct FileLimits {
  std::optional<std::uint64_t> smallest;
  std::optional<std::uint64_t> largest;
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> before;

  [[nodiscard]] bool admit(const Entry& entry) const;
};

/// What is done about a link that leads out of the source.
enum class OutsideLinks : std::uint8_t { ignore, name, follow };

/// What the user asked to be left out of, or taken from, a source.
struct Filter {
  IgnoreRules flags;     ///< Outrank the source's ignore files.
  IgnoreRules defaults;  ///< Yield to them.
  /// `flags` as rsync would rank them, if that may differ. It serves only to tell the user so.
  IgnoreRules as_in_rsync;
  /// By a source's real path, what stands in for `flags` there.
  std::map<std::string, std::shared_ptr<const IgnoreRules>> flags_by_root;
  /// Says of a folder's real path that it is one of stage's own. Nothing in it is ever taken.
  std::function<bool(std::string_view)> is_own_folder;
  std::optional<Selection> selection;
  FileLimits limits;
  bool follow_links = false;
  OutsideLinks outside_links = OutsideLinks::ignore;
  bool is_of_a_source = true;
  bool read_ignore_files = true;
  bool heeds_git = false;  ///< What git leaves out is left out, unless another rule takes it.
  Partition partition;

  [[nodiscard]] bool reads_through_links() const {
    return follow_links || outside_links == OutsideLinks::follow;
  }
};

Error broken_link();
Error not_in_the_source();

/// The filter as it applies in one source folder.
class Scope {
public:
  /// For the root, whose real path is `real_path`.
  Scope(const Filter& filter, const std::string& real_path);

  /// The names that read_ignore_file() looks for in a listing.
  [[nodiscard]] std::vector<std::string_view> names_of_rule_files() const;
  /// Takes up the folder's .stageignore and git's rules, if its listing has them.
  Status read_ignore_file(Transport& source, const std::string& folder, const Listing& listing,
                          const Cancel& cancel);

  [[nodiscard]] bool admits(std::string_view name, bool is_folder) const;
  /// By the patterns alone.
  [[nodiscard]] bool ignores(std::string_view name, bool is_folder) const;
  /// Tells the observer what the patterns and the limits leave out of this listing.
  void report_exclusions(const Listing& listing, Observer& observer) const;
  /// Whether the name was asked for by name, or leads to a path that was.
  [[nodiscard]] bool selects(const std::string& name) const {
    return selection_ != nullptr && selection_->children.contains(name);
  }
  /// Paths that were asked for by name, and that `listing` shows cannot be there.
  [[nodiscard]] std::vector<std::string> absent_selections(const Listing& listing) const;

  /// Fails if `folder` is a followed link that leads back to where we came from.
  [[nodiscard]] Result<Scope> enter(const Entry& folder) const;

  [[nodiscard]] std::size_t ignore_file_count() const {
    return ignore_files_.size() + (git_ ? git_->files_read() : 0);
  }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& real_path() const { return real_paths_.back(); }
  /// How far up a relative link may go from here, and still mean the same in a copy.
  [[nodiscard]] std::size_t depth() const { return depth_; }

private:
  struct IgnoreFile {
    std::string folder;
    IgnoreRules rules;
  };

  struct Decider {
    const IgnoreRules::Rule* rule = nullptr;
    const IgnoreFile* file = nullptr;
    bool is_a_flag = false;
    std::string gits_reason;
  };
  [[nodiscard]] Decider decider_for(std::string_view name, bool is_folder) const;
  void note_difference_from_rsync(const Entry& entry, Observer& observer) const;
  [[nodiscard]] std::string reason_to_leave_out(const Entry& entry) const;
  void look_for_own_folder();

  const Filter* filter_;
  bool is_own_folder_ = false;
  std::shared_ptr<const IgnoreRules> own_flags_;
  std::string path_;
  std::size_t depth_ = 0;
  const Selection* selection_ = nullptr;
  std::vector<std::shared_ptr<const IgnoreFile>> ignore_files_;
  std::optional<GitScope> git_;
  /// The real path of this folder, after those of the folders that held followed links.
  std::vector<std::string> real_paths_;
};

}  // namespace stage
