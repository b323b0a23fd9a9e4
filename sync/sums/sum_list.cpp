#include "sync/sums/sum_list.hpp"

#include <fmt/format.h>

#include <map>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage {
namespace {

/// Without the lines that signing it with PGP adds.
std::vector<std::string_view> signed_lines(std::string_view text) {
  std::vector<std::string_view> lines = saved_lines(text);
  bool is_armour = false;
  for (std::string_view& line : lines) {
    if (line.starts_with("-----BEGIN PGP SIGNATURE")) is_armour = true;
    if (is_armour || line.starts_with("-----BEGIN PGP") || line.starts_with("Hash: ")) line = {};
  }
  return lines;
}

/// BagIt writes three characters so.
std::string without_percents(std::string path) {
  for (const auto& [code, letter] : {std::pair{"%0A", "\n"}, {"%0D", "\r"}, {"%25", "%"}}) {
    for (std::size_t at = 0; (at = path.find(code, at)) != std::string::npos; ++at)
      path.replace(at, 3, letter);
  }
  return path;
}

std::string as_meant(std::string_view path) {
  return tidy_path(replaced(trimmed(path), '\\', "/"));
}

/// The file at hand that a line is about, if `folder` is the one at hand.
std::optional<std::string> file_for(const std::string& listed, std::string_view folder,
                                    FilesAtHand& files) {
  for (const std::string& path :
       {tidy_path(listed), tidy_path(without_percents(listed)), as_meant(listed)}) {
    if (is_within(path, folder) && files.paths.contains(Digest::of(path_below(folder, path))))
      return path_below(folder, path);
  }
  return std::nullopt;
}

/// The folder of the list that is the one at hand: the whole, unless more files fit another.
std::string folder_at_hand(const std::vector<SumLine>& lines, FilesAtHand& files) {
  std::vector<std::string> paths;
  paths.reserve(lines.size());
  for (const SumLine& line : lines) paths.push_back(as_meant(line.path));
  std::string_view shared = parent_of(paths[0]);
  for (const std::string& path : paths) {
    while (!is_within(path, shared)) shared = shared == "/" ? "" : parent_of(shared);
  }
  std::map<std::string_view, std::size_t> fitting{{"", 0}};
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (std::string_view folder = paths[i]; !folder.empty();) {
      folder = folder == "/" ? "" : parent_of(folder);
      if (files.are_picked || is_within(shared, folder) || name_of(folder) == files.folder)
        fitting[folder] += file_for(lines[i].path, folder, files) ? 1 : 0;
    }
  }
  const auto rank = [&files](const auto& folder) {
    return std::tuple(folder.second, folder.first.empty(), name_of(folder.first) == files.folder);
  };
  return std::string(std::ranges::max_element(fitting, {}, rank)->first);
}

std::optional<std::string> path_at_hand(const std::string& listed, const std::string& folder,
                                        FilesAtHand& files) {
  if (auto file = file_for(listed, folder, files)) return file;
  const std::string meant = as_meant(listed);
  if (files.are_picked || !is_within(meant, folder)) return std::nullopt;
  return folder.empty() ? meant : path_below(folder, meant);
}

}  // namespace

Result<SumList> SumList::parse(std::string_view text, std::string name) {
  SumList list{std::move(name)};
  const std::string shown = printable(list.name);
  if (contains(text, std::string_view("\0", 1)))
    return usage_error(shown + " is not plain text", "save it as UTF-8");
  std::size_t number = 0;
  for (std::string_view line : signed_lines(text)) {
    ++number;
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    auto parsed = parse_sum_line(line);
    if (!parsed)
      return usage_error(
          fmt::format("{}, line {}: {} is not an MD5, SHA-1 or SHA-2 sum with a name", shown,
                      number, printable(line.substr(0, 100))),
          "sha256sum writes the sum, two spaces and the path");
    // As in data.tar.sha256, which is about data.tar.
    if (trimmed(parsed->path).empty() || parsed->path == "-")
      parsed->path = list.name.substr(0, list.name.rfind('.'));
    list.lines.push_back(std::move(*parsed));
  }
  if (list.lines.empty()) return usage_error(shown + " has no checksums");
  return list;
}

bool SumList::should_have(std::string_view path) const {
  const auto is_payload = [](const SumLine& line) {
    return is_within(as_meant(line.path), "data");
  };
  const bool is_of_a_bag = name.starts_with("manifest-") && is_payload(lines[0]);
  const bool is_a_tag_file = is_among(path, "bagit.txt bag-info.txt fetch.txt") ||
                             path.starts_with("manifest-") || path.starts_with("tagmanifest-");
  return path != name && !name.starts_with("tagmanifest-") && !(is_of_a_bag && is_a_tag_file);
}

Result<ExpectedSums> match_paths(const SumList& list, FilesAtHand& files) {
  const std::string folder = folder_at_hand(list.lines, files);
  ExpectedSums expected;
  for (const auto& [sum, listed] : list.lines) {
    const auto path = path_at_hand(listed, folder, files);
    expected.elsewhere += path ? 0 : 1;
    if (!path) continue;
    Sum& known = expected.by_path.try_emplace(*path, sum).first->second;
    if (known.algorithm == sum.algorithm && known != sum)
      return usage_error(
          fmt::format("{} has two different sums for {}", printable(list.name), printable(*path)));
    if (sum.algorithm > known.algorithm) known = sum;
  }
  if (expected.by_path.empty())
    return usage_error(printable(list.name) + " names none of these files");
  return expected;
}

}  // namespace stage
