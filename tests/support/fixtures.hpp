#pragma once

#include <map>
#include <string>

namespace stage::test {

/// The bytes of a file in tests/fixtures. Those were written by a release, and never change.
/// Also gives "backup-format.md", from docs, and the samples in tests/fuzz/inputs/format.
inline std::string fixture(const std::string& name) {
  static const std::map<std::string, std::string> kHex{
#include <fixtures.inc>
  };
  const std::string& hex = kHex.at(name);
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

}  // namespace stage::test
