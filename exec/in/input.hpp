#pragma once

#include "exec/in/tree_writer.hpp"
#include "exec/log.hpp"
#include "sync/inside/container.hpp"

namespace stage::exec {

/// A folder, a file, a set of shards, a backup, a tar or a zip.
struct Input {
  Transport& place;
  Resolved root;
  std::string typed_name;  ///< A link's own, and not that of what it leads to.
  std::string shown;
  /// The one that it is, or is a part of.
  std::optional<Container> container;

  [[nodiscard]] bool is_a(Kind kind) const { return root.entry && root.entry->kind == kind; }
  /// What it is called on the node.
  [[nodiscard]] std::string name() const;
};

/// An input that has been listed.
struct Delivery {
  Demand demand;
  /// Puts it into that folder, under its name.
  std::function<Result<InputSum>(const std::string& folder)> deliver;
};

/// Fails unless all of it is there to be had. What it is given must outlive the result.
Result<Delivery> plan_delivery(const Input& input, const Log& log, Observer& progress,
                               const Cancel& cancel);

}  // namespace stage::exec
