#include "transports/sftp/helper/codec.hpp"

#include "base/text.hpp"

namespace stage::sftp::helper {
namespace {

constexpr std::size_t kLongestSentence = 200;

std::string safe_sentence(std::string_view text) {
  return printable(text.substr(0, kLongestSentence));
}

}  // namespace

void tame(Error& error) {
  // The kinds after these would end the run, or make it start over.
  if (error.kind < ErrorKind::failed || error.kind > ErrorKind::damaged)
    error.kind = ErrorKind::failed;
  error.message = safe_sentence(error.message);
  error.hint = safe_sentence(error.hint);
}

// What SFTP alone could not show is left out, so that both come to the same decisions.
void tame(Entry& entry) {
  if (entry.kind > Kind::special || entry.unseen) entry.kind = Kind::special;
  if (entry.kind == Kind::special) entry.target = safe_sentence(entry.target);
  entry.mode &= 07777;
  entry.stamp.mtime = kCapabilities.stored(entry.stamp.mtime);
  if (!entry.stamp.has_optional_token()) entry.stamp.token = 0;
  entry.atime = static_cast<std::uint32_t>(entry.atime);
  entry.ctime = static_cast<std::uint32_t>(entry.ctime);
  entry.unsettled_ms = unsettled_ms_of(entry.stamp.mtime);
  entry.altered = entry.sparse = false;
}

void tame(Summary& summary) {
  if (static_cast<int>(summary.wholeness) > 2) summary.wholeness = {};
  summary.sum = safe_sentence(summary.sum);
}

void tame(Summary::Wish& wish) {
  if (wish.algorithm > Algorithm::sha512) wish.algorithm.reset();
}

}  // namespace stage::sftp::helper
