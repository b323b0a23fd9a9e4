#include "sync/plan/modes.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace stage {
namespace {

unsigned bits_of(std::string_view letters, std::string_view alphabet,
                 std::initializer_list<unsigned> values) {
  unsigned bits = 0;
  for (const char letter : letters) bits |= *(values.begin() + alphabet.find(letter));
  return bits;
}

std::string_view take_span(std::string_view& text, std::string_view alphabet) {
  const std::string_view span = text.substr(0, text.find_first_not_of(alphabet));
  text.remove_prefix(span.size());
  return span;
}

}  // namespace

std::uint16_t mode_after_change(std::uint16_t present, std::uint16_t before, std::uint16_t now) {
  if ((present & 0777) == (before & 0777) && before != now) return now;
  const unsigned changed = before ^ now;
  unsigned mode = (present & ~changed) | (now & changed);
  for (const unsigned who : {0070U, 0007U}) {
    if (changed != 0 && (mode & who & 0044) == 0) mode &= ~who | (present & now);
  }
  return static_cast<std::uint16_t>(mode);
}

std::uint16_t without_opening(std::uint16_t wanted, std::uint16_t present) {
  for (const unsigned who : {0070U, 0007U}) {
    if ((present & who & 0044) == 0) wanted &= static_cast<std::uint16_t>(~who | present);
  }
  return wanted;
}

Result<ModeRules> ModeRules::parse(std::string_view text) {
  ModeRules rules;
  for (const std::string_view clause : split(text, ',')) {
    if (!parse_clause(trimmed(clause), rules.clauses_)) {
      return Error{ErrorKind::usage, fmt::format("'{}' is not a mode", printable(clause)),
                   "write --chmod as D755,F644 or g+rX,o-rwx"};
    }
  }
  return rules;
}

bool ModeRules::parse_clause(std::string_view text, std::vector<Clause>& clauses) {
  const Clause blank{.files = !text.starts_with('D'), .folders = !text.starts_with('F')};
  if (!blank.files || !blank.folders) text.remove_prefix(1);
  if (const auto octal = parse_integer<unsigned>(text, 8)) {
    clauses.push_back({blank.files, blank.folders, 07777, *octal});
    return *octal <= 07777;
  }
  const std::string_view named = take_span(text, "ugoa");
  const unsigned who = bits_of(named.empty() ? "a" : named, "ugoa", {04700, 02070, 01007, 07777});
  do {
    if (text.empty() || !contains("+-=", text.substr(0, 1))) return false;
    const char operation = text.front();
    text.remove_prefix(1);
    const std::string_view letters = take_span(text, "rwxXst");
    const unsigned bits = who & bits_of(letters, "rwxXst", {0444, 0222, 0111, 0, 06000, 01000});
    const unsigned search = contains(letters, "X") ? who & 0111 : 0;
    Clause& clause = clauses.emplace_back(blank);
    if (operation == '=') clause.clear = who & 0777;
    (operation == '-' ? clause.clear : clause.set) = bits;
    (operation == '-' ? clause.clear_if_searchable : clause.set_if_searchable) = search;
  } while (!text.empty());
  return true;
}

std::uint16_t ModeRules::mode_for(const Entry& source, bool shared) const {
  const bool is_folder = source.kind == Kind::folder;
  // The owner is not kept, so a setuid or setgid file would run as someone else.
  unsigned mode = source.mode & (is_folder ? 03777 : 01777);
  const auto searchable = [&] { return is_folder || (mode & 0111) != 0; };
  // The group gains only what anyone could read, and writes only what the owner can.
  if (shared && !given() && (mode & 0004) != 0) mode |= (mode & 0005) << 3 | (mode & 0200) >> 3;
  for (const Clause& clause : clauses_) {
    if (!(is_folder ? clause.folders : clause.files)) continue;
    const bool search = searchable();
    mode &= ~(clause.clear | (search ? clause.clear_if_searchable : 0));
    mode |= clause.set | (search ? clause.set_if_searchable : 0);
  }
  return static_cast<std::uint16_t>(mode);
}

}  // namespace stage
