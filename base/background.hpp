#pragma once

#include <future>
#include <optional>

namespace stage {

/// Frees a large structure on another thread, while the caller goes on to wait for the network.
template <class T>
[[nodiscard]] std::future<void> free_in_background(T value) {
  return std::async(std::launch::async,
                    [held = std::optional<T>(std::move(value))]() mutable { held.reset(); });
}

}  // namespace stage
