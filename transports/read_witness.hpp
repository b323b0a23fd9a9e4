#pragma once

#include "base/digest.hpp"
#include "transports/transport.hpp"

namespace stage {

/// Judges whether what was read through one handle is one version of a file.
class ReadWitness {
public:
  enum class Verdict { whole, read_again, changed };

  /// `seen` is the file as it was listed, long enough ago that any later write changes its stamp.
  ReadWitness(const Entry& seen, const Entry& opened)
      : opened_(opened.stamp), unsettled_(opened.unsettled_ms > 0 && opened.stamp != seen.stamp) {}

  void add(std::string_view data) { first_.add(data); }

  /// Given the handle's stamp after the last byte.
  [[nodiscard]] Verdict judge(const Stamp& now) const {
    if (now == opened_) return unsettled_ ? Verdict::read_again : Verdict::whole;
    if (now.size < opened_.size) return Verdict::changed;
    if (now.size == opened_.size && now.mtime != opened_.mtime) return Verdict::changed;
    // Perhaps a log that grew, or a file that only lost its name. A second reading will tell.
    return Verdict::read_again;
  }

  void add_again(std::string_view data) { second_.add(data); }
  [[nodiscard]] bool readings_agree() const { return first_.digest() == second_.digest(); }

private:
  Stamp opened_;
  bool unsettled_;
  Hasher first_;
  Hasher second_;
};

}  // namespace stage
