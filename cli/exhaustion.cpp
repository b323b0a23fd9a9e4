#include "cli/exhaustion.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <new>
#include <string_view>

#include "base/exit_code.hpp"
#include "base/files.hpp"
#include "base/platform/limits.hpp"

namespace stage::cli {
namespace {

bool wants_json = false;

// Unwinding could wait for ever on threads that never started. Being killed is safe at any moment,
// so this is too. It must not allocate.
[[noreturn]] void give_up(std::string_view sentence) {
  static std::atomic_flag is_ending;
  while (is_ending.test_and_set()) ::pause();
  for (const std::string_view part : {std::string_view("stage: "), sentence, {"\n"}})
    (void)write_all(STDERR_FILENO, part);
  for (const std::string_view part :
       {std::string_view(R"({"version": 1, "command": null, "exit_code": 1, )"),
        {R"("error": {"kind": "failed", "message": ")"},
        sentence,
        {"\"}}\n"}}) {
    if (wants_json) (void)write_all(STDOUT_FILENO, part);
  }
  ::_exit(static_cast<int>(ExitCode::incomplete));
}

[[noreturn]] void give_up_for_memory() {
  give_up("there is not enough memory; raise the limit (ulimit -v), and rerun to continue");
}

}  // namespace

void prepare_for_limits(int argc, char** argv) {
  for (int i = 1; i < argc && argv[i] != std::string_view("--"); ++i)
    wants_json |= argv[i] == std::string_view("--json");
  std::set_new_handler(give_up_for_memory);
  // Where mimalloc is linked, its `new` aborts without asking that handler.
  using Register = void (*)(void (*)(int, void*), void*);
  if (const auto set = reinterpret_cast<Register>(::dlsym(RTLD_DEFAULT, "mi_register_error")))
    set([](int cause, void*) { cause == ENOMEM ? give_up_for_memory() : void(); }, nullptr);
  fit_to_limits([] {
    give_up(
        "no more threads can be started; raise the limit on processes (ulimit -u) or on memory "
        "(ulimit -v), and rerun to continue");
  });
}

void give_memory_back_promptly(bool does) {
  // mimalloc has called it the delay of a reset, a decommit and a purge.
  constexpr int kDelayOption = 15;
  constexpr long kUsualDelay = 25;
  using SetOption = void (*)(int, long);
  if (const auto set = reinterpret_cast<SetOption>(::dlsym(RTLD_DEFAULT, "mi_option_set")))
    set(kDelayOption, does ? 0 : kUsualDelay);
}

}  // namespace stage::cli
