#include "age/header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/base64.hpp"
#include "base/text.hpp"

namespace stage::age {
namespace {

constexpr std::string_view kFirstLine = "age-encryption.org/v1\n";
constexpr std::string_view kStanzaStart = "-> ";
constexpr std::string_view kMacStart = "--- ";
constexpr std::size_t kBodyColumns = 64;

std::optional<std::string_view> take_line(std::string_view& text) {
  const std::size_t end = text.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  return std::exchange(text, text.substr(end + 1)).substr(0, end);
}

bool is_a_word(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) { return c > ' ' && c <= '~'; });
}

std::optional<Stanza> take_stanza(std::string_view words, std::string_view& text) {
  Stanza stanza;
  for (const std::string_view word : split(words, ' ')) stanza.words.emplace_back(word);
  if (!std::ranges::all_of(stanza.words, is_a_word)) return std::nullopt;
  while (const auto line = take_line(text)) {
    const auto bytes = from_base64(*line);
    if (!bytes || line->size() > kBodyColumns) break;
    stanza.body += *bytes;
    if (line->size() < kBodyColumns) return stanza;
  }
  return std::nullopt;
}

}  // namespace

bool looks_encrypted(std::string_view start) { return start.starts_with(kFirstLine); }

std::string Header::signed_text() const {
  std::string text(kFirstLine);
  for (const Stanza& stanza : stanzas) {
    text += fmt::format("{}{}\n", kStanzaStart, fmt::join(stanza.words, " "));
    const std::string body = to_base64(stanza.body);
    // The last line is short, even if that makes it empty.
    for (std::size_t at = 0; at <= body.size(); at += kBodyColumns)
      text += body.substr(at, kBodyColumns) + '\n';
  }
  return text + "---";
}

std::string Header::text() const { return signed_text() + ' ' + to_base64(mac) + '\n'; }

Result<Header> parse_header(std::string_view start) {
  if (!start.starts_with(kFirstLine))
    return Error{ErrorKind::damaged, "it is not an age file of version 1"};
  std::string_view rest = start.substr(0, kLongestHeader).substr(kFirstLine.size());
  Header header;
  auto line = take_line(rest);
  for (; line && line->starts_with(kStanzaStart); line = take_line(rest)) {
    auto stanza = take_stanza(line->substr(kStanzaStart.size()), rest);
    if (!stanza) break;
    header.stanzas.push_back(std::move(*stanza));
  }
  if (line && line->starts_with(kMacStart))
    header.mac = from_base64(line->substr(kMacStart.size())).value_or("");
  if (header.stanzas.empty() || header.mac.size() != kKeySize)
    return Error{ErrorKind::damaged, "its header is garbled, cut short or too long"};
  return header;
}

}  // namespace stage::age
