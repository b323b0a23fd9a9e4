#pragma once

namespace stage {

/// Runs `become` in a new process, and returns its pid, or -1. The child may share our memory, so
/// `become` makes system calls and nothing else, and must not return.
int start_child(void (*become)(const void*), const void* argument);

/// NAME=value, up to a null pointer.
char** own_environment();

/// Has this process sent SIGTERM when its parent ends.
void end_with_parent();

}  // namespace stage
