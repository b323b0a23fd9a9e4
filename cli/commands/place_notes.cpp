#include "cli/commands/place_notes.hpp"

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

}  // namespace stage::cli
