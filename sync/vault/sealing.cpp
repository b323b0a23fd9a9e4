#include "sync/vault/sealing.hpp"

#include <future>
#include <unordered_map>

#include "age/chunk_reader.hpp"
#include "base/paths.hpp"
#include "base/temporary_names.hpp"
#include "base/text.hpp"
#include "sync/packs/shape.hpp"

namespace stage::backup {
namespace {

/// A skippable frame's magic number, and its length of 32.
constexpr std::string_view kMacFrameStart{"\x50\x2a\x4d\x18\x20\0\0\0", 8};
constexpr std::size_t kMacFrameSize = kMacFrameStart.size() + age::kKeySize;

Result<std::string> mac_frame(const JobKey& key, std::string_view name, Sha256& content) {
  STAGE_ASSIGN(const std::string mac, key.mac_of(name, content.finish_hex()));
  return std::string(kMacFrameStart) + mac;
}

class Sealer {
public:
  explicit Sealer(const JobKey& key) : key_(key) {}

  Status seal(Piece& piece) {
    // It would be of the content, and some places write it down.
    piece.digest.reset();
    if (piece.target) STAGE_TRY(begin(piece));
    const auto found = open_.find(piece.job);
    if (found == open_.end()) return {};
    auto& [name, encryptor, content] = found->second;
    const bool is_the_end = piece.last_data || piece.then != Piece::Then::more;
    content.add(piece.data);
    if (is_the_end) {
      STAGE_ASSIGN(const std::string mac, mac_frame(key_, name, content));
      piece.data += mac;
    }
    STAGE_ASSIGN(piece.data, encryptor.add(piece.data, is_the_end));
    if (is_the_end) open_.erase(found);
    return {};
  }

private:
  struct File {
    std::string name;
    age::Encryptor encryptor;
    Sha256 content;
  };

  Status begin(Piece& piece) {
    WriteTarget& target = *piece.target;
    const std::string name(name_of(target.path));
    target.temporary = temporary_beside(target.path, key_.writer());
    if (is_a_compressed_pack(name) || part_number_in(name)) {
      if (age::looks_encrypted(piece.data) || piece.then == Piece::Then::discard) return {};
      return Error{ErrorKind::guard, printable(target.path) + " would not be encrypted"};
    }
    const std::array readers{key_.recipient, key_.catalogue.recipient};
    STAGE_ASSIGN(age::Encryptor encryptor, age::Encryptor::to(std::span(readers)));
    target.size = encryptor.stored_size(target.size + kMacFrameSize);
    open_.emplace(piece.job, File{name, std::move(encryptor)});
    return {};
  }

  const JobKey& key_;
  std::unordered_map<JobId, File> open_;
};

class Unsealer final : public ReadSink {
public:
  Unsealer(const JobKey& key, std::string_view path, ReadSink& sink)
      : key_(key), name_(name_of(path)), sink_(sink) {}

  void on_open(JobId job, const Entry& opened, std::uint64_t offset) override {
    stored_size_ = opened.stamp.size;
    sink_.on_open(job, opened, offset);
  }

  bool on_data(JobId job, std::string data) override {
    status_ = open_chunks(job, data);
    return static_cast<bool>(status_);
  }

  void on_end(JobId job, Status outcome) override {
    if (!status_ || !outcome) return sink_.on_end(job, status_ ? outcome : status_);
    const auto mac = mac_frame(key_, name_, content_);
    if (!mac) return sink_.on_end(job, mac.error());
    const bool is_ours = chunks_ && chunks_->is_done() && age::are_the_same(*mac, held_back_);
    sink_.on_end(job, is_ours ? Status{}
                              : Error{ErrorKind::damaged,
                                      "it is not what this backup wrote under that name"});
  }

private:
  Status open_chunks(JobId job, std::string_view data) {
    if (!chunks_) {
      data = start_ += data;
      if (start_.size() < std::min<std::uint64_t>(stored_size_, age::Decryptor::kLongestStart))
        return {};
      auto opened = age::ChunkReader::open(start_, stored_size_, std::span(&key_.catalogue, 1));
      if (!opened) return Error{ErrorKind::damaged, opened.error().message};
      chunks_.emplace(std::move(*opened));
    }
    chunks_->add(data);
    while (const auto chunk = chunks_->next()) {
      STAGE_TRY(chunk->plain);
      if (!pass_on(job, *chunk->plain)) return cancelled_error();
    }
    return {};
  }

  bool pass_on(JobId job, const std::string& plain) {
    held_back_ += plain;
    if (held_back_.size() <= kMacFrameSize) return true;
    std::string content = held_back_.substr(0, held_back_.size() - kMacFrameSize);
    held_back_.erase(0, content.size());
    content_.add(content);
    return sink_.on_data(job, std::move(content));
  }

  const JobKey& key_;
  const std::string name_;
  ReadSink& sink_;
  std::uint64_t stored_size_ = 0;
  std::string start_;
  std::optional<age::ChunkReader> chunks_;
  /// What may be the MAC.
  std::string held_back_;
  Sha256 content_;
  Status status_;
};

}  // namespace

Status put_sealed(Transport& place, const JobKey& key, Queue<Piece>& pieces, WriteSink& sink,
                  const Cancel& cancel) {
  Queue<Piece> sealed(kBlockSize);
  Cancel stop(&cancel);
  auto sealing = std::async(std::launch::async, [&] {
    Sealer sealer(key);
    Status status;
    while (auto piece = pieces.pop(stop)) {
      status = sealer.seal(*piece);
      const std::size_t weight = piece->data.size() + kKiB;
      if (!status || !sealed.push(std::move(*piece), weight)) break;
    }
    sealed.close();
    return status;
  });
  const Status put = place.put(sealed, sink, cancel);
  stop.request();
  sealed.close();
  return first_cause(sealing.get(), put);
}

std::shared_ptr<ReadSink> unsealer(const JobKey& key, std::string_view path, ReadSink& sink) {
  return std::make_shared<Unsealer>(key, path, sink);
}

}  // namespace stage::backup
