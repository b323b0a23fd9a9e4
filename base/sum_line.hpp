#pragma once

#include "base/digest.hpp"

// One line of `sha256sum` and its kin.
namespace stage {

struct Sum {
  Algorithm algorithm = Algorithm::sha256;
  std::string hex;  ///< In lower case.

  /// Its length tells its algorithm.
  static std::optional<Sum> parse(std::string_view digits);
  bool operator==(const Sum&) const = default;
};

struct SumLine {
  Sum sum;
  std::string path;
};

/// "SUM  PATH", "SUM *PATH" or "SUM PATH"; "SHA256 (PATH) = SUM", as BSD and OpenSSL write; or a
/// sum alone, which has no path.
std::optional<SumLine> parse_sum_line(std::string_view line);

/// Without the line's end.
std::string format_sum_line(std::string_view hex, std::string_view path);

}  // namespace stage
