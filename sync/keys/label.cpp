#include "sync/keys/label.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "sync/copy/whole_files.hpp"
#include "sync/store/layout.hpp"
#include "sync/store/manifest.hpp"

namespace stage::backup {
namespace {

constexpr std::string_view kLabelKind = "stage-encrypted";
constexpr std::size_t kLargestRecipe = 64 * kKiB;

// Part of the stored format: `check` takes any other text for tampering.
constexpr std::string_view kRecipeText = R"recipe(
#
# This folder is an encrypted backup. `stage restore --key KEY FOLDER NEW_FOLDER` opens it.
# Never change or delete anything in .stage by hand.
#
# Without stage, this very file is a script that recovers one file with age, zstd and tar.
#
#     sh FOLDER/.stage/ENCRYPTED.txt KEY path/of/the/file > recovered
#
# Without the path, it lists the files. KEY is the file with the line AGE-SECRET-KEY-1...
# If you have a passphrase or were let in as NAME, first get that file by one of:
#
#     age -d FOLDER/.stage/keys/passphrase.age > KEY
#     age -d -i YOUR_OWN_KEY FOLDER/.stage/keys/NAME.age > KEY
#
# Whoever can write to this folder can change this script, so read it before you run it.
key=${1:?name the file with the key} here=$(dirname "$0") manifests=
fail() { echo "$1" >&2; exit 1; }
open() { for part; do [ ! -e "$here/$part" ] || age -d -i "$key" "$here/$part"; done | zstdcat; }
for name in $(ls "$here/snapshots" "$here/spare" | grep '^[0-9]*\.zst\.age$' | sort -u); do
  for manifest in "snapshots/$name" "spare/$name" ""; do
    age -d -i "$key" "$here/${manifest:?neither file of $name opens}" > /dev/null && break
  done
  manifests="$manifests $manifest"
done
if [ $# = 1 ]; then
  open $manifests | awk -F'\t' '$1 == "f" { print $2 }' | sort -u
  exit
fi
set -- $(open $manifests | file=$2 awk -F'\t' '
  BEGIN { name = ENVIRON["file"]; gsub(/\\/, "&&", name)
          gsub(/\t/, "\\t", name); gsub(/\r/, "\\r", name); gsub(/\n/, "\\n", name) }
  $1 == "f" && $2 == name "" && $8 >= first { first = $8; found = $3 " " $10 }
  END { gsub(/:/, " ", found); print found }')
[ "$2" = pack ] || fail "the backup has no such file"
[ "$1" != 0 ] || exit 0
# The parts of a pack together are a tar, so  open $parts | tar -x  unpacks all that it holds.
parts=$(cd "$here" && echo "packs/$3".part* "packs/$3".tar.*)
exec 3>&1
size=$({ open $parts | tail -c "+$(($4 + 1))" | head -c "$1" | tee /dev/fd/4 >&3; } 4>&1 | wc -c)
[ "$size" -eq "$1" ] || fail "that is not the whole file, as its pack is lost or damaged"
)recipe";

std::string row_of(const Label& label) {
  const std::string row =
      fmt::format("{}\t1\t{}\t{}\t{}", kLabelKind, to_hex(label.id),
                  label.has_no_key_file ? "passphrase" : "key-file", to_hex(label.check));
  return row + '\t' + Digest::of(row).hex().substr(0, 8);
}

Result<Label> parse_label(std::string_view line) {
  const Row row = split(line, '\t');
  const Error garbled{ErrorKind::damaged, "it is garbled"};
  if (row.size() < 3 || !Digest::of(line.substr(0, line.rfind('\t'))).hex().starts_with(row.back()))
    return garbled;
  STAGE_TRY(check_heading(row, kLabelKind, 1));
  if (row.size() != 6) return garbled;
  Label label{from_hex(row[2]).value_or(""), row[3] == "passphrase", from_hex(row[4]).value_or("")};
  return row_of(label) == line ? Result<Label>(std::move(label)) : garbled;
}

Result<Label> read_from_recipe(Transport& place, const std::string& path, const Cancel& cancel) {
  STAGE_ASSIGN(const std::string text, read_start(place, path, kLargestRecipe, cancel));
  const std::string_view first = trimmed(split(text, '\n')[0]);
  return parse_label(first.substr(std::min<std::size_t>(2, first.size())));
}

Result<Label> read_from_table(Transport& place, const std::string& path, const Cancel& cancel) {
  std::string line;
  std::vector<TableFile> table{{path, {}, [&line](const Row& row) {
                                  line = fmt::to_string(fmt::join(row, "\t"));
                                  return true;
                                }}};
  STAGE_TRY(read_tables(place, kManifestFormat, table, cancel));
  STAGE_TRY(table[0].outcome);
  return parse_label(line);
}

}  // namespace

Result<Label> Label::of(const JobKey& key) {
  STAGE_ASSIGN(std::string check,
               key.mac_of("", key.recipient.point + (key.has_no_key_file ? '1' : '0')));
  return Label{key.id, key.has_no_key_file, std::move(check)};
}

bool Label::fits(const JobKey& key) const {
  const auto its = of(key);
  return its && *its == *this;
}

Result<std::optional<Label>> Label::read(Transport& place, const std::string& root,
                                         const Cancel& cancel) {
  for (const auto& [name, read] :
       {std::pair{kRecipe, &read_from_recipe}, {kSecondLabel, &read_from_table}}) {
    const std::string path = join_path(root, name);
    auto label = read(place, path, cancel);
    if (label) return std::optional(std::move(*label));
    if (!label.is(ErrorKind::not_found) && !label.is(ErrorKind::damaged))
      return label.error().within("cannot read " + printable(path));
  }
  return {std::nullopt};
}

Result<std::map<std::string, std::string>> Label::files() const {
  STAGE_ASSIGN(std::string table, table_bytes(kManifestFormat, [this](TableWriter& rows) {
                 rows.add(row_of(*this));
               }));
  return std::map<std::string, std::string>{
      {std::string(kRecipe), fmt::format("# {}{}", row_of(*this), kRecipeText)},
      {std::string(kSecondLabel), std::move(table)}};
}

}  // namespace stage::backup
