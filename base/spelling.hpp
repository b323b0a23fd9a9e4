#pragma once

#include <string>
#include <vector>

namespace stage {

/// "did you mean X?" if `word` is a typo of one of `known`, else `otherwise`.
std::string suggestion(const std::string& word, const std::vector<std::string>& known,
                       std::string otherwise);

}  // namespace stage
