#pragma once

#include "transports/drive/items.hpp"

namespace stage::drive {

/// Every chunk but the last is a multiple of this.
constexpr std::uint64_t kChunkUnit = 256 * kKiB;

/// Drive's resumable upload protocol, on one upload's address.
class Chunks {
public:
  Chunks(Items& items, std::string url, std::string file_id)
      : items_(items), url_(std::move(url)), file_id_(std::move(file_id)) {}

  /// Asks how much Drive has. `not_found` if the upload has expired, or is refused.
  Status probe(const Cancel& cancel, Api::Patience patience = Api::Patience::full);

  /// Sends what Drive lacks of `data`, which lies at `offset`. Unless it is the `last`, an end of
  /// up to kChunkUnit stays unsent, so that the file cannot be completed before it is meant to be.
  /// `on_sent` is told how far into the file the data has left.
  Status send(std::uint64_t offset, std::string_view data, bool last,
              const std::function<void(std::uint64_t)>& on_sent, const Cancel& cancel);

  void abandon(const Cancel& cancel);

  [[nodiscard]] std::uint64_t stored() const { return stored_; }
  /// Once the upload is complete.
  [[nodiscard]] const std::optional<Node>& file() const { return file_; }

private:
  /// Whether the try gave an answer.
  Result<bool> ask(Api::Tries& tries, http::Request request, const Cancel& cancel);

  Items& items_;
  const std::string url_;
  const std::string file_id_;
  std::uint64_t stored_ = 0;
  std::optional<Node> file_;
};

}  // namespace stage::drive
