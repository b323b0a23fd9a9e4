#include "exec/in/extract.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <clocale>
#include <filesystem>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace stage::exec {
namespace {

constexpr std::size_t kArchiveBlock = 256 * kKiB;

bool is_named(std::string_view name, std::string_view suffix) {
  return lowercase(name).ends_with(suffix);
}

/// libarchive gives names in the thread's locale, and none that this cannot spell.
class NamesInUtf8 {
public:
  NamesInUtf8() = default;
  NamesInUtf8(const NamesInUtf8&) = delete;
  ~NamesInUtf8() { ::uselocale(before_); }

private:
  static locale_t utf8() {
    static const locale_t kLocale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return kLocale;
  }

  locale_t before_ = ::uselocale(utf8());
};

class ForeignArchive {
public:
  using Visit = std::function<Status(archive_entry* header)>;

  Status for_each_member(const ArchiveFile& file, const Visit& visit, const Cancel& cancel) {
    STAGE_TRY(open(file));
    for (archive_entry* header = nullptr; !cancel.requested();) {
      const int status = archive_read_next_header(reader(), &header);
      if (status == ARCHIVE_EOF) return check_the_end();
      if (status < ARCHIVE_WARN || archive_entry_pathname(header) == nullptr) return damage();
      if (const Status done = visit(header); !done)
        return done.error().within(printable(archive_entry_pathname(header)));
    }
    return cancelled_error();
  }

  /// Of the present member. Empty at its end.
  Result<std::string_view> next_data() {
    const la_ssize_t size = archive_read_data(reader(), data_.data(), data_.size());
    if (size < 0) return damage();
    return std::string_view(data_.data(), size);
  }

private:
  [[nodiscard]] archive* reader() const { return reader_.get(); }

  Status open(const ArchiveFile& file) {
    const auto& [path, name] = file;
    // A zip that lacks its directory would be read as far as it goes.
    is_named(name, ".zip") ? archive_read_support_format_zip_seekable(reader())
                           : archive_read_support_format_tar(reader());
    archive_read_support_filter_all(reader());
    // Otherwise a header that has become zeros would pass for the end.
    if (!is_named(name, ".zip")) archive_read_set_options(reader(), "read_concatenated_archives");
    // libarchive ignores gzip's checksum, and zlib does not.
    if (is_named(name, "gz")) {
      gzip_.reset(::gzopen(path.c_str(), "rbe"));
      if (!gzip_) return error_from_errno(errno);
      ::gzbuffer(gzip_.get(), kArchiveBlock);
    }
    const int status = gzip_ ? archive_read_open(reader(), this, nullptr, next_block, nullptr)
                             : archive_read_open_filename(reader(), path.c_str(), kArchiveBlock);
    return status == ARCHIVE_OK ? Status{} : damage();
  }

  static la_ssize_t next_block(archive* /*reader*/, void* self, const void** block) {
    auto& it = *static_cast<ForeignArchive*>(self);
    *block = it.inflated_.data();
    return it.inflate();
  }

  int inflate() { return ::gzread(gzip_.get(), inflated_.data(), kArchiveBlock); }

  Status check_the_end() {
    // A tar that stops between two members lacks the zeros that would have been passed by now.
    if (archive_format(reader()) != ARCHIVE_FORMAT_ZIP &&
        archive_filter_bytes(reader(), 0) == archive_read_header_position(reader()))
      return damage("it is cut short");
    while (gzip_ && inflate() > 0) {
    }
    return gzip_failure() == nullptr ? Status{} : damage();
  }

  [[nodiscard]] const char* gzip_failure() const {
    int code = Z_OK;
    if (gzip_) ::gzerror(gzip_.get(), &code);
    return code == Z_OK ? nullptr : code == Z_BUF_ERROR ? "it is cut short" : "it is damaged";
  }

  [[nodiscard]] Error damage(const char* what = nullptr) const {
    for (const char* cause : {gzip_failure(), what, archive_error_string(reader())}) {
      if (cause != nullptr) return {ErrorKind::damaged, "cannot unpack it: " + printable(cause)};
    }
    return {ErrorKind::damaged, "cannot unpack it"};
  }

  NamesInUtf8 names_;
  std::unique_ptr<gzFile_s, decltype(&::gzclose)> gzip_{nullptr, ::gzclose};
  std::unique_ptr<archive, decltype(&archive_read_free)> reader_{archive_read_new(),
                                                                 archive_read_free};
  std::string inflated_ = std::string(kArchiveBlock, '\0');
  std::string data_ = std::string(kArchiveBlock, '\0');
};

/// As tar does, it drops a slash at the start.
Result<std::string> path_of_member(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('/'), name.size()));
  std::string path = tidy_path(name);
  if (path.empty() || is_plain_path(path)) return path;
  return Error{ErrorKind::damaged, "this name leads out of the archive"};
}

class Extractor {
public:
  Extractor(TreeWriter& writer, Observer& observer, const Cancel& cancel)
      : writer_(writer), observer_(observer), cancel_(cancel) {}

  Status extract(const ArchiveFile& file) {
    STAGE_TRY(writer_.add_folder(""));
    return archive_.for_each_member(
        file, [this](archive_entry* header) { return take(header); }, cancel_);
  }

private:
  Status take(archive_entry* header) {
    backup::Item item{.mode = static_cast<std::uint16_t>(archive_entry_perm(header)),
                      .stamp = {0, {archive_entry_mtime(header), 0}}};
    STAGE_ASSIGN(item.path, path_of_member(archive_entry_pathname(header)));
    observer_.on_examined(1);
    if (const char* first = archive_entry_hardlink(header)) {
      STAGE_ASSIGN(const std::string first_name, path_of_member(first));
      std::tie(item.digest, item.stamp.size) = contents_[Digest::of(first_name)];
      return writer_.add_hard_link(item, first_name);
    }
    if (const char* target = archive_entry_symlink(header)) {
      item.target = target;
      writer_.add_link(item);
      return {};
    }
    if (archive_entry_filetype(header) == AE_IFDIR) return writer_.add_folder(item.path);
    return archive_entry_filetype(header) == AE_IFREG ? write(item) : Status{};
  }

  Status write(backup::Item& file) {
    STAGE_ASSIGN(Fd written, writer_.begin_file(file));
    Hasher hasher;
    for (;;) {
      if (cancel_.requested()) return cancelled_error();
      STAGE_ASSIGN(const std::string_view data, archive_.next_data());
      if (data.empty()) break;
      hasher.add(data);
      file.stamp.size += data.size();
      STAGE_TRY(write_all(written.get(), data));
      observer_.on_bytes(data.size());
    }
    file.digest = hasher.digest();
    contents_[Digest::of(file.path)] = {file.digest, file.stamp.size};
    return writer_.end_file(std::move(written), file);
  }

  TreeWriter& writer_;
  Observer& observer_;
  const Cancel& cancel_;
  ForeignArchive archive_;
  /// By the digest of its path, each file's own digest and its size, for hard links.
  std::map<Digest, std::pair<Digest, std::uint64_t>> contents_;
};

}  // namespace

std::optional<std::string> name_once_extracted(std::string_view name) {
  // Despite its name, that is a checkpoint of PyTorch's.
  if (is_named(name, ".pth.tar")) return std::nullopt;
  for (const std::string_view suffix :
       split(".tar .zip .tar.gz .tgz .tar.bz2 .tbz2 .tar.xz .txz .tar.zst .tzst", ' ')) {
    const std::string_view stem = name.substr(0, name.size() - suffix.size());
    if (is_named(name, suffix) && is_plain_name(stem)) return std::string(stem);
  }
  return std::nullopt;
}

Result<Demand> measure_archive(const ArchiveFile& file, const Cancel& cancel) {
  Demand demand;
  if (!is_named(file.name, ".zip")) {
    std::error_code failure;
    demand.bytes = std::filesystem::file_size(file.path, failure);
    if (failure) return error_from_errno(failure.value());
    return demand;
  }
  const auto add = [&demand](archive_entry* header) {
    ++demand.files;
    demand.bytes += archive_entry_size(header);
    return Status{};
  };
  STAGE_TRY(ForeignArchive().for_each_member(file, add, cancel));
  return demand;
}

Status extract_archive(const ArchiveFile& file, TreeWriter& writer, Observer& observer,
                       const Cancel& cancel) {
  return Extractor(writer, observer, cancel).extract(file);
}

}  // namespace stage::exec
