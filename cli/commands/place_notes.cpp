#include "cli/commands/place_notes.hpp"

#include "base/text.hpp"
#include "cli/syntax/invocation.hpp"
#include "places/typos.hpp"

namespace stage::cli {

void note_forgotten_colon(const Place& source, const Place& destination, Context& context) {
  if (const auto text = forgotten_colon(source, destination, context.places))
    context.console.warning(*text);
}

void note_new_parent(Transport& transport, const Place& place, const Resolved& root,
                     Context& context) {
  if (!context.console.is_watched()) return;
  if (const auto text = new_parent(transport, place, root, context.places))
    context.console.note(*text);
}

void note_possible_namesake(const Resolved& root, Console& console) {
  if (const auto text = possible_namesake(root)) console.note(*text);
}

std::string as_operand(const Place& place) {
  const bool is_awkward = place.host.empty() &&
                          (place.path.starts_with('-') || contains(split(place.path, '/')[0], ":"));
  return is_awkward ? "./" + place.path : place.text();
}

std::string packing_line(const Place& source, const Place& destination, FilterFlags filter,
                         CommonFlags common) {
  std::vector<std::string> words = words_for(common.flags(), is_a_setting);
  for (std::string& word : words_for(filter.flags(), [](const std::string&) { return true; }))
    words.push_back(std::move(word));
  words.insert(words.end(), {as_operand(source), as_operand(destination)});
  return printable("`stage push --pack " + shell_line(words) + '`');
}

}  // namespace stage::cli
