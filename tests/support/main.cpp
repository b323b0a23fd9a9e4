#include <gtest/gtest.h>

#include <csignal>

#include "tests/support/sandbox.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  std::signal(SIGPIPE, SIG_IGN);
  const stage::test::Sandbox sandbox;
  return RUN_ALL_TESTS();
}
