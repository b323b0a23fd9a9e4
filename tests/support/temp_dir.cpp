#include "tests/support/temp_dir.hpp"

#include <cstdlib>

#include "tests/support/check.hpp"
#include "tests/support/files.hpp"
#include "tests/support/sandbox.hpp"

namespace stage::test {

TempDir::TempDir() {
  std::string name = Sandbox::root() / "XXXXXX";
  check(mkdtemp(name.data()) != nullptr, "mkdtemp");
  path_ = name;
}

TempDir::~TempDir() { remove_tree(path_); }

}  // namespace stage::test
