#pragma once

#include <pugixml.hpp>

#include "transports/s3/signature.hpp"

namespace stage::s3 {

struct Reply : http::Response {
  /// The body is parsed if the call expects XML, or has failed.
  Reply(http::Response response, const Call& call);

  /// Null unless the body is well-formed.
  [[nodiscard]] pugi::xml_node root() const { return document_->document_element(); }
  [[nodiscard]] std::string text(const char* child) const { return root().child_value(child); }
  /// A key in a listing, which the server may have encoded.
  [[nodiscard]] std::string key_in(pugi::xml_node node, const char* child) const;

private:
  std::unique_ptr<pugi::xml_document> document_ = std::make_unique<pugi::xml_document>();
};

/// Of a time as the XML spells it, in seconds. 0 if it cannot be read.
std::int64_t time_in(pugi::xml_node node, const char* child);

struct Refusal {
  enum class Remedy { none, retry, slow_down, other_keys };

  Remedy remedy;
  Error error;
};

/// Empty if the reply is what the call asked for.
std::optional<Refusal> read_refusal(const Reply& reply, const Call& call, const Settings& settings);

}  // namespace stage::s3
