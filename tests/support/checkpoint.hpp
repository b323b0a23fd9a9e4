#pragma once

#include <string>

namespace stage::test {

/// The least that passes for what torch.save writes: a zip's first bytes, and its end record.
inline std::string checkpoint(const std::string& weights) {
  std::string bytes = "PK\3\4" + weights;
  const std::size_t directory = bytes.size();
  bytes.append("PK\5\6").append(12, '\0');
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(directory >> shift);
  return bytes.append(2, '\0');
}

/// As a job leaves it that is killed while it writes.
inline std::string cut_checkpoint(const std::string& weights) {
  return checkpoint(weights).substr(0, 4 + weights.size() * 2 / 3);
}

}  // namespace stage::test
