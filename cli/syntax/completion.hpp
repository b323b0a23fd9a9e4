#pragma once

#include <string>
#include <vector>

namespace stage::cli {

/// What a shell may offer for the last of `words`, which are those after `stage`. The first line is
/// "files" if local names suit too, else "words". Each further line is a word, a tab and what it
/// means. No host is contacted, as a login may cost a second factor.
std::string completions_for(std::vector<std::string> words);

}  // namespace stage::cli
