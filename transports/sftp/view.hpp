#pragma once

#include "transports/sftp/lane.hpp"

namespace stage::sftp {

/// What one login shows of the machine that it has reached. One name or address may stand for
/// several, each with folders of its own.
struct View {
  /// Of Linux's boot and mounts. Empty where the server does not show them.
  std::string machine;
  /// The time of each path that was asked about, if it is there.
  std::vector<std::optional<Time>> times;

  /// Whether this may be a later view of the files that `first` showed.
  [[nodiscard]] bool may_follow(const View& first) const;
};

/// Asks on a lane that is ready, whether or not calls use it.
Result<View> view_through(Channel& lane, ReplyRouter& router, const std::vector<std::string>& paths,
                          Millis patience, const Cancel& cancel);

}  // namespace stage::sftp
