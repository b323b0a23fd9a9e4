#pragma once

#include "transports/s3/api.hpp"
#include "transports/s3/object.hpp"

namespace stage::s3 {

/// S3's calls for an object that is sent in parts. It gets its key only once it is completed.
struct Multipart {
  Api& api;
  Key key;
  std::string id;

  struct Part {
    std::string etag;
    std::uint64_t size = 0;
  };
  /// By number, from 1.
  using Parts = std::map<std::size_t, Part>;

  /// One that has been neither completed nor aborted.
  struct Unfinished {
    std::string key;
    std::string id;
    std::int64_t age = 0;  ///< In seconds, by the server's clock.
  };

  /// A multiple of kBlockSize, of which `size` takes well under the 10,000 that are allowed.
  static std::uint64_t part_size_for(std::uint64_t size);
  /// Those whose keys start with that of `start`. MinIO takes only a whole key, or a bucket.
  static Result<std::vector<Unfinished>> unfinished(Api& api, const Key& start,
                                                    const Cancel& cancel);

  /// Sets the id.
  Status create(http::Headers metadata, const Cancel& cancel);
  Result<Part> send(std::size_t number, std::string_view data, const std::string& md5,
                    std::function<void(std::uint64_t)> on_sent, const Cancel& cancel) const;
  /// `source` has the headers that name an object.
  Result<Part> copy(std::size_t number, http::Headers source, std::uint64_t offset,
                    std::uint64_t size, const Cancel& cancel) const;
  Result<Parts> stored_parts(const Cancel& cancel) const;
  /// Gives the object's ETag. Fails as `not_found` if the upload was aborted.
  Result<std::string> complete(const Parts& parts, const Cancel& cancel) const;
  /// Fine if it has gone.
  Status abort(bool is_tried_once, const Cancel& cancel) const;
};

/// A server says nothing while it copies or joins a large object.
constexpr int kPatienceForACopy = 20;

}  // namespace stage::s3
