#include "cli/syntax/when.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::cli {
namespace {

constexpr std::size_t kLongestTag = 100;

bool has_a_tags_form(std::string_view text) {
  const auto is_wordy = [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; };
  return std::ranges::any_of(text, is_wordy) && text.size() <= kLongestTag &&
         printable(text) == text;
}

}  // namespace

Result<backup::When> parse_when(std::string_view text, Edge edge) {
  text = trimmed(text);
  // Eight digits are a date.
  if (const auto number = parse_integer<std::uint32_t>(text); number && text.size() < 8)
    return {backup::SnapshotNumber{*number}};
  const auto moment = parse_moment(text, edge, wall_clock().seconds);
  if (moment) return {*moment};
  // "1M" is an age whose unit is in doubt.
  if (has_a_tags_form(text) && !parse_duration(lowercase(text)))
    return {backup::Tag{std::string(text)}};
  return moment.error();
}

Result<std::optional<backup::When>> when_of(const std::optional<std::string>& text, Edge edge,
                                            const std::string& flag) {
  if (!text) return {std::nullopt};
  const auto when = parse_when(*text, edge);
  if (!when) return when.error().within(flag);
  return {*when};
}

Flag at_flag(std::optional<std::string>& at, const std::string& meaning) {
  return {"--at", "WHEN",
          meaning + ": a snapshot's number or tag, a date such as 2026-12-01, or an age such as 3d",
          &at};
}

Result<std::string> parse_tag(std::string_view text) {
  const auto when = parse_when(text, Edge::end);
  if (const auto* tag = when ? std::get_if<backup::Tag>(&*when) : nullptr) return tag->name;
  return usage_error("'" + printable(text.substr(0, kLongestTag)) + "' cannot be a tag",
                     "a tag has a letter in it, is at most 100 bytes of plain text, and does not "
                     "read as a date or an age");
}

}  // namespace stage::cli
