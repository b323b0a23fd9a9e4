#pragma once

#include <chrono>
#include <functional>

namespace stage::test {

/// Polls until the condition holds. False if it still does not after `patience`.
[[nodiscard]] bool eventually(const std::function<bool()>& condition,
                              std::chrono::seconds patience = std::chrono::seconds{60});

}  // namespace stage::test
