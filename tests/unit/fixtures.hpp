#pragma once

#include <map>
#include <string>

#include "base/text.hpp"

namespace stage::test {

/// The bytes of a file in tests/fixtures. Those were written by a release, and never change.
inline std::string fixture(const std::string& name) {
  static const std::map<std::string, std::string> kHex{
#include <fixtures.inc>
  };
  return from_hex(kHex.at(name)).value();
}

}  // namespace stage::test
