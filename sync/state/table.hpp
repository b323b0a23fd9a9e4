#pragma once

#include <functional>

#include "base/compression.hpp"
#include "base/digest.hpp"
#include "transports/transport.hpp"

// The text format of everything that stage stores: a first line "KIND<tab>VERSION", then rows of
// tab-separated fields, in one zstd frame with a checksum. See docs/formats.md.
namespace stage {

using Row = std::vector<std::string_view>;

/// A row's first field, in the order of Kind.
constexpr std::string_view kKindLetters = "fdl";

/// Any bytes, as a field: backslash, tab, CR and newline become \\, \t, \r and \n.
std::string escape_field(std::string_view bytes);
std::optional<std::string> unescape_field(std::string_view field);

/// "SECONDS.NANOS", with the nanoseconds counted forwards also before 1970.
std::string format_time(Time time);
std::optional<Time> parse_time(std::string_view text);

/// "SIZE:TIME:TOKEN".
std::string format_stamp(const Stamp& stamp);
std::optional<Stamp> parse_stamp(std::string_view text);

class TableWriter {
public:
  TableWriter(std::string_view kind, int version, ByteSink sink);
  /// One row, without its newline. A failure is kept for finish().
  void add(std::string_view row);
  Status finish();

private:
  Compressor compressor_;
  std::string pending_;
  Status status_;
};

/// What was read counts only if finish() succeeds. A table of a later version fails as `usage`,
/// and anything else that is wrong as `damaged`.
class TableReader {
public:
  /// `take_row` returns false for a row that it cannot read.
  TableReader(std::string kind, int version, std::function<bool(const Row&)> take_row);
  TableReader(const TableReader&) = delete;

  Status add(std::string_view compressed);
  Status finish() const;
  /// The version that the first line names, once that has been read.
  [[nodiscard]] int version_found() const { return version_found_; }

private:
  Status take_text(std::string_view text);
  Status take_line(std::string_view line);

  std::string kind_;
  int version_;
  int version_found_ = 0;
  std::function<bool(const Row&)> take_row_;
  Decompressor decompressor_;
  std::string partial_line_;
  std::size_t lines_ = 0;
  std::uint64_t compressed_bytes_ = 0;
  std::uint64_t text_bytes_ = 0;
};

/// Checks a first line against what this release can read.
Status check_heading(const Row& heading, std::string_view kind, int version);

}  // namespace stage
