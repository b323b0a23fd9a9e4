#pragma once

#include <set>

#include "base/platform/folder_events.hpp"
#include "sync/options.hpp"

namespace stage {

struct Saves {
  std::set<std::string> paths;
  /// They may concern more than their own files: events were lost, or rules changed, or a marker
  /// came.
  bool reach_further = false;

  [[nodiscard]] bool empty() const { return paths.empty() && !reach_further; }
};

/// Collects what is saved in the local folders that runs with these options enter.
class SaveWatcher final : public FolderListener {
public:
  explicit SaveWatcher(const SyncOptions& options) : options_(options) {}

  void before_listing(const std::string& folder) override { sees_all_ &= events_.watch(folder); }
  void on_listed(const std::string& folder, const Scope& scope) override {
    scopes_.insert_or_assign(folder, scope);
  }

  /// False once a folder could not be watched.
  [[nodiscard]] bool sees_all() const { return sees_all_; }
  /// Returns just after a burst of saves, and otherwise at the deadline or when cancelled.
  Saves wait(Steady::time_point deadline, const Cancel& cancel);

private:
  [[nodiscard]] bool is_wanted(const FolderEvent& event) const;
  void take(const std::string& path, Saves& saves);

  const SyncOptions& options_;
  FolderEvents events_;
  std::map<std::string, Scope> scopes_;
  /// Files that are still open, such as logs, and when each is due all the same.
  std::map<std::string, Steady::time_point> being_written_;
  bool sees_all_ = true;
};

/// The saves as a selection below `root`. Empty if only a run over everything will do.
std::optional<Selection> selection_of(const Saves& saves, const std::string& root,
                                      const SyncOptions& options);

}  // namespace stage
