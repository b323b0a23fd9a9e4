#include "sync/scan/scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"

namespace stage {
namespace {

constexpr std::size_t kLargestIgnoreFile = kMiB;
/// No path that a system call takes can be deeper.
constexpr std::size_t kLongestPath = 4096;

void add_leaves(const Selection& selection, const std::string& path,
                std::vector<std::string>& out) {
  if (selection.whole) return out.push_back(path);
  for (const auto& [name, child] : selection.children)
    add_leaves(child, join_path(path, name), out);
}

}  // namespace

Error broken_link() {
  return {ErrorKind::failed, "it is a link that dangles or loops",
          "exclude it, or do not follow links", Reason::broken_link};
}

Error not_in_the_source() {
  return {ErrorKind::not_found, "it is not in the source", "check the --files-from list"};
}

bool Partition::holds(std::string_view path) const {
  return parse_integer<std::uint32_t>(Digest::of(path).hex().substr(0, 8), 16).value_or(0) %
             count ==
         index;
}

std::string Partition::label() const {
  return is_part() ? fmt::format("-{}of{}", index, count) : "";
}

Status Selection::add(std::string_view path) {
  std::string tidy = tidy_path(path);
  const bool is_absolute = tidy.starts_with('/');
  if (is_absolute) tidy.erase(0, 1);
  if (!tidy.empty() && (!is_plain_path(tidy) || tidy.size() > kLongestPath)) {
    return Error{ErrorKind::usage,
                 printable(path.substr(0, 200)) + " is not a path inside the source",
                 "give paths without '..'"};
  }
  Selection* node = is_absolute ? &children[kAbsolute] : this;
  for (const std::string_view name : split(tidy, '/')) {
    if (!name.empty()) node = &node->children[std::string(name)];
  }
  node->whole = true;
  return {};
}

std::vector<std::string> Selection::take_absolute_paths() {
  std::vector<std::string> paths;
  if (const auto absolute = children.extract(kAbsolute)) add_leaves(absolute.mapped(), "/", paths);
  return paths;
}

bool FileLimits::admit(const Entry& entry) const {
  if (entry.kind == Kind::folder) return true;
  const std::int64_t time = entry.stamp.mtime.seconds;
  if ((since && time < *since) || (before && time >= *before)) return false;
  const std::uint64_t size = entry.stamp.size;
  return entry.kind != Kind::file ||
         (size >= smallest.value_or(0) && size <= largest.value_or(size));
}

Scope::Scope(const Filter& filter, const std::string& real_path)
    : filter_(&filter), real_paths_{real_path} {
  if (filter.selection && !filter.selection->whole) selection_ = &*filter.selection;
  if (const auto own = filter.flags_by_root.find(real_path); own != filter.flags_by_root.end())
    own_flags_ = own->second;
  if (filter.heeds_git && filter.read_ignore_files) git_.emplace();
  look_for_own_folder();
}

void Scope::look_for_own_folder() {
  is_own_folder_ = filter_->is_own_folder && filter_->is_own_folder(real_path());
}

std::vector<std::string_view> Scope::names_of_rule_files() const {
  if (!git_) return {kIgnoreFile};
  return {".git", kGitIgnoreFile, kIgnoreFile};
}

Status Scope::read_ignore_file(Transport& source, const std::string& folder, const Listing& listing,
                               const Cancel& cancel) {
  if (git_) STAGE_TRY(git_->read(source, folder, listing, cancel));
  const Entry* file = find_entry(listing, kIgnoreFile);
  if (!filter_->read_ignore_files || file == nullptr ||
      (file->kind != Kind::file && file->kind != Kind::link))
    return {};
  const auto text = read_whole(source, join_path(folder, kIgnoreFile), kLargestIgnoreFile, cancel);
  if (file->kind == Kind::link && text.is(ErrorKind::not_found)) {
    if (ignores(kIgnoreFile, false)) return {};
    return Error{ErrorKind::failed, "its .stageignore is a link to nothing",
                 "mend that, or go without its rules by --exclude .stageignore"};
  }
  if (!text) return text.error().within(std::string(kIgnoreFile));
  if (text->find('\0') != std::string::npos) {
    return Error{ErrorKind::failed, ".stageignore is not plain text", "save it as UTF-8"};
  }
  ignore_files_.push_back(
      std::make_shared<IgnoreFile>(IgnoreFile{path_, IgnoreRules::parse(*text)}));
  return {};
}

bool Scope::admits(std::string_view name, bool is_folder) const {
  if (selection_ != nullptr) {
    const auto chosen = selection_->children.find(std::string(name));
    if (chosen == selection_->children.end() || !(chosen->second.whole || is_folder)) return false;
  }
  if (!is_folder && filter_->partition.is_part() &&
      !filter_->partition.holds(join_path(path_, name)))
    return false;
  return !ignores(name, is_folder);
}

Scope::Decider Scope::decider_for(std::string_view name, bool is_folder) const {
  const IgnoreRules& flags = own_flags_ ? *own_flags_ : filter_->flags;
  if (flags.empty() && filter_->defaults.empty() && ignore_files_.empty() && !git_) return {};
  const std::string path = join_path(path_, name);
  if (const auto* rule = flags.rule_for(path, is_folder)) return {rule, nullptr, true};
  for (auto file = ignore_files_.rbegin(); file != ignore_files_.rend(); ++file) {
    const std::size_t skipped = (*file)->folder.empty() ? 0 : (*file)->folder.size() + 1;
    if (const auto* rule =
            (*file)->rules.rule_for(std::string_view(path).substr(skipped), is_folder))
      return {rule, file->get()};
  }
  return {.rule = filter_->defaults.rule_for(path, is_folder),
          .gits_reason = git_ ? git_->reason_to_ignore(name, is_folder) : ""};
}

bool Scope::ignores(std::string_view name, bool is_folder) const {
  const Decider decider = decider_for(name, is_folder);
  return is_own_folder_ || !decider.gits_reason.empty() ||
         (decider.rule != nullptr && decider.rule->excludes);
}

std::string Scope::reason_to_leave_out(const Entry& entry) const {
  if (is_own_folder_) return "stage's own state and credentials";
  const auto [rule, file, is_a_flag, gits_reason] =
      decider_for(entry.name, entry.kind == Kind::folder);
  if (!gits_reason.empty()) return gits_reason;
  if (rule == nullptr || !rule->excludes) return filter_->limits.admit(entry) ? "" : "size or age";
  const std::string pattern = printable(rule->pattern.text());
  if (is_a_flag) return "--exclude " + pattern;
  return pattern + " in " +
         (file == nullptr ? "the configuration" : printable(join_path(file->folder, kIgnoreFile)));
}

void Scope::note_difference_from_rsync(const Entry& entry, Observer& observer) const {
  const std::string path = join_path(path_, entry.name);
  const bool is_folder = entry.kind == Kind::folder;
  const auto* missed = filter_->flags.near_miss_for(path, is_folder);
  if (missed != nullptr && missed->excludes != ignores(entry.name, is_folder))
    observer.on_note(fmt::format(
        "the pattern {0} counts only from the top of the source, where rsync would also match it "
        "further down; write '**/{0}' for that, or '/{0}' for the top alone",
        printable(missed->pattern.text())));
  const auto* first = filter_->as_in_rsync.rule_for(path, is_folder);
  const auto* ours = first == nullptr ? nullptr : filter_->flags.rule_for(path, is_folder);
  if (ours == nullptr || ours->excludes == first->excludes) return;
  const auto line = [](const IgnoreRules::Rule& rule) {
    return (rule.excludes ? "- " : "+ ") + printable(rule.pattern.text());
  };
  observer.on_note(fmt::format(
      "{0} outranks {1} here, where rsync would go by the first that matches; put it first if you "
      "mean that, or else give --exclude-from one file with the lines `{2}` and `{3}`",
      printable(ours->pattern.text()), printable(first->pattern.text()), line(*first),
      line(*ours)));
}

void Scope::report_exclusions(const Listing& listing, Observer& observer) const {
  std::map<std::string, Exclusions> counts;
  for (const Entry& entry : listing) {
    const std::string reason = reason_to_leave_out(entry);
    if (!filter_->flags.empty()) note_difference_from_rsync(entry, observer);
    if (reason.empty() || (selection_ != nullptr && !selects(entry.name))) continue;
    ++(entry.kind == Kind::folder ? counts[reason].folders : counts[reason].files);
  }
  for (const auto& [rule, count] : counts) observer.on_excluded(rule, count);
}

std::vector<std::string> Scope::absent_selections(const Listing& listing) const {
  std::vector<std::string> absent;
  if (selection_ == nullptr) return absent;
  for (const auto& [name, child] : selection_->children) {
    const Entry* entry = find_entry(listing, name);
    if (entry == nullptr || (!child.whole && entry->kind != Kind::folder)) {
      add_leaves(child, join_path(path_, name), absent);
    }
  }
  return absent;
}

Result<Scope> Scope::enter(const Entry& folder) const {
  Scope inner = *this;
  inner.path_ = join_path(path_, folder.name);
  if (inner.path_.size() > kLongestPath) {
    return Error{ErrorKind::failed, "its path is longer than " + counted(kLongestPath, "byte")};
  }
  if (selection_ != nullptr) {
    const Selection& chosen = selection_->children.at(folder.name);
    inner.selection_ = chosen.whole ? nullptr : &chosen;
  }
  if (git_) {
    const Decider decider = decider_for(folder.name, true);
    inner.git_ = git_->enter(folder.name, decider.is_a_flag || decider.file != nullptr);
  }
  inner.depth_ = folder.target.empty() ? depth_ + 1 : 0;
  if (folder.target.empty()) {
    inner.real_paths_.back() = join_path(real_paths_.back(), folder.name);
    inner.look_for_own_folder();
    return inner;
  }
  const auto leads_back = [&](const std::string& real) { return is_within(real, folder.target); };
  if (std::any_of(real_paths_.begin(), real_paths_.end(), leads_back)) {
    return Error{ErrorKind::failed, "it is a link that loops back to a folder above it",
                 "exclude it, or do not follow links", Reason::broken_link};
  }
  inner.real_paths_.push_back(folder.target);
  inner.look_for_own_folder();
  return inner;
}

}  // namespace stage
