#include "cli/syntax/times_flag.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace stage::cli {

Flag times_flag(std::optional<std::string>& choice) {
  return {"--times",
          "keep|now",
          "the modification time of new copies: now where a site purges by it, else keep",
          &choice,
          {"keep", "now"}};
}

Result<std::optional<Time>> time_for_copies(const std::optional<std::string>& choice,
                                            const cluster::Area* area, Console& console) {
  const std::string word = lowercase(choice.value_or(""));
  if (choice && word != "keep" && word != "now")
    return usage_error("--times must be keep or now, not " + printable(*choice));
  const bool by_site = !choice && area != nullptr && area->purge && area->purge->takes_old_copies();
  if (by_site) {
    console.note(fmt::format(
        "new copies get the present time, as at the destination {}{}; --times keep overrides that",
        area->purge->described(), area->confirmed ? "" : " (unconfirmed)"));
  }
  if (!by_site && word != "now") return {std::nullopt};
  return {present_time_for_copies()};
}

// A second ago, so that an edit within this second still changes the time.
Time present_time_for_copies() { return {wall_clock().seconds - 1, 0}; }

}  // namespace stage::cli
