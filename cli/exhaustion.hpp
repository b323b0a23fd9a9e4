#pragma once

namespace stage::cli {

/// Login nodes limit threads and memory. This makes threads modest, and has the program end with a
/// sentence, and with its JSON document, where it would abort. Call it before any thread starts.
void prepare_for_limits(int argc, char** argv);

/// For a run that shares its memory with a job. What is freed then goes back to the system at once,
/// which costs time.
void give_memory_back_promptly(bool does);

}  // namespace stage::cli
