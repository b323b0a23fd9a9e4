#include "jobs/command_result.hpp"

#include <fmt/format.h>

#include <array>

#include "base/json.hpp"
#include "base/text.hpp"

namespace stage::jobs {

namespace {

constexpr std::size_t kMostLinesKept = 10;
constexpr std::size_t kLongestLineKept = 1000;

constexpr std::array kMessageLists{
    std::pair{"/errors", &CommandResult::errors}, std::pair{"/warnings", &CommandResult::warnings},
    std::pair{"/notes", &CommandResult::notes}, std::pair{"/alarms", &CommandResult::alarms}};

std::string kept_line(std::string_view line) { return printable(line.substr(0, kLongestLineKept)); }

}  // namespace

void Messages::add(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (trimmed(line).empty()) continue;
    if (lines_.size() == kMostLinesKept) lines_.pop_back();
    lines_.push_back(kept_line(line));
  }
}

std::string CommandResult::encode() const {
  Json document;
  document.text("/summary", kept_line(summary));
  document.text("/standing_loss", kept_line(standing_loss))
      .text("/sign_of_loss", to_hex(sign_of_loss));
  if (link_lost) document.flag("/link_lost", true);
  for (const auto& [key, list] : kMessageLists) {
    const std::vector<std::string>& lines = (this->*list).lines();
    for (std::size_t i = 0; i < lines.size(); ++i)
      document.text(fmt::format("{}/{}", key, i), lines[i]);
  }
  return document.compact();
}

std::optional<CommandResult> CommandResult::decode(std::string_view text) {
  const auto document = Json::parse(text);
  if (!document) return std::nullopt;
  CommandResult result{.link_lost = document->text("/link_lost") == "true",
                       .summary = document->text("/summary"),
                       .standing_loss = document->text("/standing_loss"),
                       .sign_of_loss = from_hex(document->text("/sign_of_loss")).value_or("")};
  for (const auto& [key, list] : kMessageLists) {
    for (const Json& line : document->items(key)) (result.*list).add(line.text(""));
  }
  return result;
}

}  // namespace stage::jobs
