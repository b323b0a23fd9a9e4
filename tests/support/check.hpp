#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace stage::test {

/// Fails the running test, by an exception, if a system call that it relies on failed.
inline void check(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error{errno, std::generic_category(), what};
}

}  // namespace stage::test
