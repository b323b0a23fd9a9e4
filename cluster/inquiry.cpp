#include "cluster/inquiry.hpp"

#include <algorithm>
#include <cmath>

#include "base/paths.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "cluster/report_reader.hpp"

namespace stage::cluster {
namespace {

// Our own lines start with $mark, which a host that only echoes the command cannot know.
constexpr const char* kScript = R"sh(
export LC_ALL=C
say() { printf '\n%s %s\n' "$mark" "$*"; }
has() { command -v "$1" >/dev/null 2>&1; }
ask() { say tool "$1"; "$@" 2>&1 </dev/null; }
say user "$(id -un)"
say groups "$(id -Gn)"
for name in HOME SCRATCH PSCRATCH WORK GROUP_HOME GROUP_SCRATCH OAK VSC_HOME VSC_DATA VSC_SCRATCH; do
  eval "value=\${$name:-}"
  if [ -d "$value" ]; then say folder "$name" "$(cd "$value" && pwd -P)"; fi
done
if [ -n "$folder" ]; then
  while [ ! -d "$folder" ]; do
    case $folder in
      ?*/*) folder=${folder%/*} ;;
      /*) folder=/; break ;;
      *) folder=.; break ;;
    esac
  done
  say group "$(ls -ld "$folder/." | awk 'NR == 1 { print $4 }')"
  say device "$(df -P "$folder" 2>/dev/null | awk 'NR == 2 { print $1 }')"
fi
if [ -n "$command" ] && has "${command%% *}"; then say tool "$command"; eval "$command" 2>&1 </dev/null; exit; fi
for tool in diskusage_report showquota myquota sh_quota checkquota taccinfo; do
  if has $tool; then ask $tool; exit; fi
done
if has quota; then ask quota; fi
if has lfs; then
  mounts=$(awk '$3 == "lustre" { print $2 }' /proc/mounts)
  for mount in ${mounts:-.}; do ask lfs quota -u "$(id -un)" "$mount"; done
fi
PATH=$PATH:/usr/lpp/mmfs/bin
if has mmlsquota; then ask mmlsquota; fi
if has beegfs-ctl; then ask beegfs-ctl --getquota --uid "$(id -un)"; fi
)sh";

void take_fact(std::string_view fact, Inquiry& inquiry) {
  const auto word = [&fact] {
    const std::string_view first = split(fact, ' ')[0];
    fact.remove_prefix(std::min(fact.size(), first.size() + 1));
    return lowercase(first);
  };
  const std::string key = word();
  if (key == "user") inquiry.user = fact;
  if (key == "groups") inquiry.groups = words_of(fact);
  if (key == "group") inquiry.folder_group = fact;
  if (key == "device") inquiry.folder_device = fact;
  if (key == "tool") inquiry.tools.emplace_back(fact);
  if (key != "folder") return;
  const std::string variable = word();
  inquiry.folders[variable] = fact;
}

/// "/project", "Project" and "projects" are one area.
std::string area_name(std::string_view text) {
  std::string name = lowercase(text.substr(std::min(text.size(), text.find_first_not_of("/$"))));
  return name == "projects" ? "project" : name;
}

/// How surely the row is of the file system that holds `path`; 0 if it is not.
std::size_t closeness(const QuotaRow& row, const Inquiry& inquiry, const std::string& path) {
  constexpr std::size_t kByFolder = 10'000;
  if (row.filesystem.empty()) return 0;
  std::string area = area_name(row.filesystem);
  if (row.filesystem.size() > 1 && row.filesystem[0] == '/' && is_within(path, row.filesystem))
    return kByFolder + row.filesystem.size();
  if (const auto named = inquiry.folders.find(area);
      named != inquiry.folders.end() && is_within(path, named->second))
    return kByFolder + named->second.size();
  if (row.filesystem == inquiry.folder_device) return kByFolder;
  // As /project in /lustre06/project/6001234. A folder of that name deeper down is the user's own.
  std::size_t depth = 0;
  for (const std::string_view name : split(path, '/')) {
    if (area_name(name) == area) return kByFolder - 1 - depth;
    ++depth;
  }
  return 0;
}

bool is_charged(const QuotaRow& row, const Inquiry& inquiry, const Target& target) {
  const auto is_in = [&row](const std::string& path) {
    return contains('/' + path + '/', '/' + row.name + '/');
  };
  const bool by_group = row.scope == "group";
  if (row.scope == "user") return true;
  if (!by_group && row.scope != "project" && row.scope != "fileset" &&
      area_name(row.filesystem) != "project")
    return true;
  if (row.name.empty()) return false;
  // A new file gets its folder's group only by the setgid bit.
  if (by_group && !target.is_setgid && !inquiry.groups.empty() && row.name == inquiry.groups[0])
    return true;
  if (row.name == inquiry.user) return target.is_setgid && row.name == inquiry.folder_group;
  return row.name == inquiry.folder_group || is_in(target.real_path) || is_in(target.typed_path);
}

}  // namespace

Result<Inquiry> inquire(Shell* shell, const Site* site, const std::string& folder, bool as_login,
                        Millis patience, const Cancel& cancel) {
  Inquiry inquiry;
  if (shell == nullptr) return inquiry;
  const std::string mark = "stage-" + random_hex(12);
  const std::string start = folder.empty() || folder[0] == '/' ? folder : "./" + folder;
  const auto said = shell->run(
      "mark=" + mark + " folder=" + shell_quoted(start) +
          " command=" + shell_quoted(site == nullptr ? "" : site->quota_command) + kScript,
      as_login, patience, cancel);
  if (said.is(ErrorKind::cancelled)) return said.error();
  if (!said)
    return Inquiry{.timed_out = said.is(Reason::timed_out), .refusal = said.error().message};
  for (const std::string_view line : saved_lines(*said)) {
    if (line.starts_with(mark + ' ')) {
      inquiry.shell_allowed = true;
      take_fact(line.substr(mark.size() + 1), inquiry);
    } else if (!inquiry.tools.empty() && !line.empty()) {
      (inquiry.output += line) += '\n';
    }
  }
  if (!inquiry.shell_allowed)
    inquiry.refusal = printable(split(split(trimmed(*said), '\n')[0], ':')[0].substr(0, 200));
  inquiry.report = read_report(inquiry.output);
  for (QuotaRow& row : inquiry.report.rows) {
    for (auto* bytes : {&row.bytes.used, &row.bytes.limit}) {
      if (*bytes && site != nullptr && !contains(inquiry.output, "iB/"))
        *bytes = std::llround(static_cast<double>(**bytes) * site->quota_scale);
    }
  }
  return inquiry;
}

std::vector<QuotaRow> rows_for(const Inquiry& inquiry, const Target& target) {
  std::size_t best = 1;
  for (const QuotaRow& row : inquiry.report.rows)
    best = std::max(best, closeness(row, inquiry, target.real_path));
  std::vector<QuotaRow> rows;
  for (const QuotaRow& row : inquiry.report.rows) {
    if (closeness(row, inquiry, target.real_path) == best && is_charged(row, inquiry, target))
      rows.push_back(row);
  }
  // As for several filesets of one device, of which the folder lies in only one.
  const auto is_the_users = [](const QuotaRow& row) { return row.scope == "user"; };
  if (std::count_if(rows.begin(), rows.end(), is_the_users) > 1) std::erase_if(rows, is_the_users);
  return rows;
}

}  // namespace stage::cluster
