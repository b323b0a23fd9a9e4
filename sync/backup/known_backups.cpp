#include "sync/backup/known_backups.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/folder_items.hpp"
#include "base/text.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kKnownKind = "stage-known";

/// Both reads and writes the fields, so that the two agree.
template <class Known, class Visitor>
void for_each_field(Known& known, const Visitor& visit) {
  auto& standing = known.standing;
  visit("place", known.place);
  visit("account", known.source_account);
  visit("source", standing.source);
  visit("saved", standing.saved_at);
  visit("failed", known.files_failed);
  visit("manifest", standing.holdings.manifest);
  visit("files", standing.holdings.files);
  visit("bytes", standing.holdings.bytes);
  visit("lost", standing.holdings.lost);
  visit("lost-with-most", standing.holdings.lost_with_most);
}

}  // namespace

Result<KnownBackup> KnownBackup::read(const std::string& file) {
  STAGE_ASSIGN(const std::string text, read_file(file, kMiB));
  const auto lines = split(text, '\n');
  STAGE_TRY(check_heading(split(lines[0], '\t'), kKnownKind, 1));
  std::map<std::string_view, std::string> values;
  for (const std::string_view line : lines) {
    if (const auto row = split(line, '\t'); row.size() == 2)
      values[row[0]] = unescape_field(row[1]).value_or("");
  }
  KnownBackup known{file};
  for_each_field(known, [&values]<class Field>(std::string_view name, Field& field) {
    if constexpr (std::is_integral_v<Field>) {
      field = parse_integer<Field>(values[name]).value_or(0);
    } else {
      field = values[name];
    }
  });
  known.standing.is_damaged = values["damaged"] == "yes";
  known.standing.last_check = Visit::parse(values["check"]);
  if (known.place.empty()) return Error{ErrorKind::damaged, "it names no place"};
  return known;
}

void KnownBackup::write() const {
  std::string text = fmt::format("{}\t1\n", kKnownKind);
  const auto add = [&text](std::string_view name, const auto& field) {
    text += fmt::format("{}\t{}\n", name, escape_field(fmt::to_string(field)));
  };
  for_each_field(*this, add);
  if (standing.is_damaged) add("damaged", std::string("yes"));
  if (standing.last_check) add("check", standing.last_check->path());
  (void)replace_private_file(file, text);
}

std::vector<KnownBackup> known_backups(const std::string& state_folder) {
  std::vector<KnownBackup> all;
  for (const std::filesystem::path& file : items_in(state_folder)) {
    if (file.extension() != ".known") continue;
    if (auto known = KnownBackup::read(file)) all.push_back(std::move(*known));
  }
  std::ranges::sort(all, {}, &KnownBackup::place);
  return all;
}

}  // namespace stage::backup
