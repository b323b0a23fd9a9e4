#pragma once

#include "transports/http/client.hpp"
#include "transports/s3/key.hpp"
#include "transports/s3/settings.hpp"

namespace stage::s3 {

/// One request, before it is signed.
struct Call {
  std::string method;
  Key key;
  std::map<std::string, std::string> query;
  http::Headers headers;
  std::string_view body;
  /// The root element of its answer, if that is XML. Anything else is a failure, even under a 200.
  std::string_view answer;
  /// See http::Request.
  std::function<void(std::uint64_t)> on_sent;
  int patience = 1;
  /// It is tidying up, which a run that is stopping must not wait long for.
  bool is_tried_once = false;
};

/// With AWS's Signature Version 4. libcurl's own is wrong in the versions that sites have. The body
/// is not signed, but its Content-MD5 is.
http::Request signed_request(const Call& call, const http::Url& endpoint, const Keys& keys,
                             const std::string& region, std::int64_t now);

}  // namespace stage::s3
