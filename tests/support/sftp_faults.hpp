#pragma once

#include <cstdint>
#include <iomanip>
#include <map>
#include <string>

namespace stage::test {

/// How an SFTP server misbehaves. By default it does not.
struct SftpFaults {
  bool no_extensions = false;
  /// As NFS over quota: WRITE answers OK but loses the data, then fsync and CLOSE fail.
  bool fail_close = false;
  /// Refuses to set times and modes.
  bool refuse_setstat = false;
  /// Leaves a hole for a WRITE of only zeros, so that huge files need no disk.
  bool sparse = false;
  /// WRITEs fail after this many bytes, over all channels.
  std::uint64_t space = 0;
  /// Serves this many requests that change something, over all channels, and then goes silent.
  std::uint64_t stall_after = 0;
  /// A READ returns at most this many bytes.
  std::uint32_t longest_read = 0;
  /// A file whose path ends so is removed just before it is opened.
  std::string vanish;
  /// WRITEs fail for as long as this file exists.
  std::string full_while_there;
  /// Real names, and what listings show instead.
  std::map<std::string, std::string> listed_as;
};

/// What the filters of all channels share, in a file that each of them maps.
struct SftpCounters {
  std::uint64_t bytes_written = 0;
  std::uint64_t changes_asked = 0;
  std::uint64_t changes_answered = 0;
};

inline std::ostream& operator<<(std::ostream& out, const SftpFaults& faults) {
  out << faults.no_extensions << ' ' << faults.fail_close << ' ' << faults.refuse_setstat << ' '
      << faults.sparse << ' ' << faults.space << ' ' << faults.stall_after << ' '
      << faults.longest_read << ' ' << std::quoted(faults.vanish) << ' '
      << std::quoted(faults.full_while_there);
  for (const auto& [real, shown] : faults.listed_as) {
    out << ' ' << std::quoted(real) << ' ' << std::quoted(shown);
  }
  return out;
}

inline std::istream& operator>>(std::istream& in, SftpFaults& faults) {
  in >> faults.no_extensions >> faults.fail_close >> faults.refuse_setstat >> faults.sparse >>
      faults.space >> faults.stall_after >> faults.longest_read >> std::quoted(faults.vanish) >>
      std::quoted(faults.full_while_there);
  for (std::string real, shown; in >> std::quoted(real) >> std::quoted(shown);) {
    faults.listed_as[real] = shown;
  }
  return in;
}

}  // namespace stage::test
