#include "cli/output/findings.hpp"

#include <fmt/format.h>

#include <array>

namespace stage::cli {

void Findings::add(const std::string& check, Health health, const std::string& detail,
                   const std::string& fix) {
  const char* word = std::array{"ok", "warning", "failed"}[static_cast<std::size_t>(health)];
  checks_.emplace_back()
      .text("name", check)
      .text("status", word)
      .text("detail", detail)
      .text("fix", fix.empty() ? std::nullopt : std::optional(fix));
  has_failure_ |= health == Health::failed;
  const std::string line = fmt::format("{:<9}{:<13}{}", word, check, detail);
  if (health == Health::ok) return console_.say(line);
  console_.result(line, health == Health::failed ? Colour::red : Colour::yellow);
  console_.result(fmt::format("{:<22}fix: {}", "", fix));
}

void Findings::describe(Json& document) const {
  document.array("checks");
  for (const Json& check : checks_) document.append("checks", check);
}

}  // namespace stage::cli
