#pragma once

#include "transports/transport.hpp"

namespace stage {

/// Which names a destination can hold, and tell apart. The default is what every disk can.
struct DiskNames {
  bool ignores_case = true;
  bool ignores_unicode_form = true;
  bool drops_final_dots = true;
  /// Control characters and `"*:<>?\|`, which exFAT and Windows do not take.
  bool refuses_punctuation = true;
  bool needs_utf8 = true;

  /// Finds out with a few empty temporary files in `folder`. Where those cannot be made, nothing
  /// is held against the disk: the run's own writes will say what is wrong.
  static Result<DiskNames> of(Transport& place, const std::string& folder, std::string_view writer,
                              const Cancel& cancel);

  [[nodiscard]] bool can_hold(std::string_view name) const;
  /// Equal for names that it takes for one.
  [[nodiscard]] std::string key_of(std::string_view name) const;
};

}  // namespace stage
