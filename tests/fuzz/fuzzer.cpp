// libFuzzer's entry. STAGE_FUZZ_TARGET names the parser.
#include <cstdint>

#include "base/machine.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto kTarget = stage::fuzz::targets().at(stage::environment("STAGE_FUZZ_TARGET"));
  kTarget({reinterpret_cast<const char*>(data), size});
  return 0;
}
