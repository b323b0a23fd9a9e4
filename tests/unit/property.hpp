#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

namespace stage::test {

/// Checks a RapidCheck property from a fixed seed. RC_PARAMS="seed=N max_success=M" explores more.
template <class Property>
void check_property(Property&& property) {
  ::setenv("RC_PARAMS", "seed=20261225 max_success=1500", 0);
  EXPECT_TRUE(rc::check(std::forward<Property>(property)));
}

inline int pick(int below) { return *rc::gen::resize(100, rc::gen::inRange(0, below)); }

}  // namespace stage::test
