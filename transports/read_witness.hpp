#pragma once

#include "base/digest.hpp"
#include "transports/transport.hpp"

namespace stage {

/// Judges whether what was read through one handle is one version of a file.
///
/// A file that grows meanwhile may be a log, or a database that also changes in place. So one that
/// has grown since it was listed is read once beforehand, and only then is its size taken. If that
/// much comes out the same again, it stood still while the file had this size.
class ReadWitness {
public:
  enum class Verdict { whole, read_again, changed };

  /// The file was listed long enough ago that any later write changes its stamp.
  ReadWitness(const ReadRequest& request, const Entry& opened) : seen_(request.seen.stamp) {
    const bool has_grown = seen_ != Stamp{} && opened.stamp.size > seen_.size;
    if (!request.length && (has_grown || request.may_grow)) to_read_before_ = opened.stamp.size;
    start(opened);
  }

  /// If this is not 0, that much goes to add_before(), and then the file as it is to start().
  [[nodiscard]] std::uint64_t to_read_before() const { return to_read_before_; }
  void add_before(std::string_view data) { before_.add(data); }
  void start(const Entry& opened) {
    opened_ = opened.stamp;
    unsettled_ = opened.unsettled_ms > 0 && opened.stamp != seen_;
  }

  void add(std::string_view data) {
    if (length_ < to_read_before_) {
      const std::string_view known = data.substr(0, to_read_before_ - length_);
      first_.add(known);
      data.remove_prefix(known.size());
      length_ += known.size();
      stood_still_ = length_ == to_read_before_ && first_.digest() == before_.digest();
    }
    first_.add(data);
  }

  /// Given the handle's stamp after the last byte.
  [[nodiscard]] Verdict judge(const Stamp& now) const {
    if (now == opened_) return unsettled_ && !stood_still_ ? Verdict::read_again : Verdict::whole;
    if (now.size > opened_.size) return stood_still_ ? Verdict::whole : Verdict::changed;
    if (now.size < opened_.size || now.mtime != opened_.mtime) return Verdict::changed;
    // Perhaps it only lost its name. A second reading will tell.
    return Verdict::read_again;
  }

  void add_again(std::string_view data) { second_.add(data); }
  [[nodiscard]] bool readings_agree() const { return first_.digest() == second_.digest(); }

private:
  Stamp seen_;
  Stamp opened_;
  bool unsettled_ = false;
  std::uint64_t to_read_before_ = 0;
  std::uint64_t length_ = 0;
  bool stood_still_ = false;
  Hasher before_;
  Hasher first_;
  Hasher second_;
};

}  // namespace stage
