#include "transports/s3/reply.hpp"

#include <fmt/format.h>

#include <ctime>

#include "base/text.hpp"

namespace stage::s3 {
namespace {

using Remedy = Refusal::Remedy;

/// A server's answer that is not a success.
struct Complaint {
  long status;
  std::string code;
  std::string message;
  std::string host;

  [[nodiscard]] bool is(std::string_view codes) const {
    return !code.empty() && is_among(code, codes);
  }
  /// Garage has one code for every refusal, and tells them apart in words.
  [[nodiscard]] bool forbids_with(std::string_view words) const {
    return is("AccessDenied") && contains(lowercase(message), words);
  }
  [[nodiscard]] Error as(ErrorKind kind, std::string hint = "") const {
    return {
        kind,
        fmt::format("{} answered {}{}{}", host, status, code.empty() ? "" : ' ' + printable(code),
                    message.empty() ? "" : " (" + printable(message) + ")"),
        std::move(hint)};
  }
};

std::optional<Error> about_the_keys(const Complaint& said, const Settings& settings) {
  const auto refused = [&](const char* why, const char* hint) {
    const Error error{ErrorKind::login,
                      fmt::format("{} refuses the keys in {}: {}", said.host, settings.origin, why),
                      hint};
    if (!settings.endpoint)
      return error.with_more_advice("If you did not mean Amazon, give the profile an endpoint_url");
    return settings.endpoint_is_a_variable && !settings.keys_are_variables
               ? error.with_more_advice("Note that a variable chose this server")
               : error;
  };
  if (said.is("ExpiredToken TokenRefreshRequired InvalidToken InvalidTokenId"))
    return refused("they have expired", "put new ones there, and rerun");
  if (said.is("InvalidAccessKeyId UserSuspended") || said.forbids_with("no such key"))
    return refused("they have expired or are unknown", "put new ones there, and rerun");
  if (said.is("SignatureDoesNotMatch") || said.forbids_with("invalid signature"))
    return refused("the secret key is wrong", "copy it again");
  return std::nullopt;
}

std::optional<Error> lasting_cause(const Complaint& said, const Key& key) {
  if (said.is("NoSuchBucket InvalidBucketName"))
    return usage_error(fmt::format("{} has no bucket {}", said.host, printable(key.bucket)),
                       "check its name, or make it first: stage makes no buckets");
  if (said.is("QuotaExceeded XMinioStorageFull XMinioAdminBucketQuotaExceeded") ||
      said.status == 507 || said.forbids_with("quota"))
    return Error{
        ErrorKind::no_space,
        fmt::format("the bucket {} is at its quota of bytes or of objects", printable(key.bucket)),
        "free some, or ask for more"};
  if (said.is("InvalidObjectState"))
    return Error{ErrorKind::failed, "it is in cold storage",
                 "have it brought back, as with aws s3api restore-object, and rerun"};
  if (said.is("KeyTooLongError XMinioInvalidObjectName"))
    return Error{ErrorKind::failed, said.host + " cannot hold such a name", "shorten or rename it"};
  return std::nullopt;
}

Refusal by_status(const Complaint& said) {
  if (said.status == 429 || said.is("SlowDown SlowDownRead SlowDownWrite RequestLimitExceeded"))
    return {Remedy::slow_down,
            {ErrorKind::rate_limited, said.host + " keeps refusing requests as too many",
             "what was done is kept, so rerun later to continue"}};
  if (said.status == 412 || said.status == 416 || said.is("PreconditionFailed"))
    return {Remedy::none, said.as(ErrorKind::changed)};
  if (said.status == 404 || said.is("NoSuchUpload"))
    return {Remedy::none, said.as(ErrorKind::not_found)};
  if (said.status == 403) return {Remedy::none, said.as(ErrorKind::denied)};
  const bool may_pass = (said.status >= 500 && said.status != 501) || said.status / 100 == 2 ||
                        said.status == 408 ||
                        said.is(
                            "RequestTimeout BadDigest InvalidDigest IncompleteBody "
                            "OperationAborted ConditionalRequestConflict");
  if (may_pass) return {Remedy::retry, said.as(ErrorKind::failed, "rerun later")};
  return {Remedy::none, said.as(ErrorKind::failed)};
}

}  // namespace

Reply::Reply(http::Response response, const Call& call) : http::Response(std::move(response)) {
  if ((!call.answer.empty() || status >= 300) && !document_->load_buffer(body.data(), body.size()))
    document_->reset();
}

std::string Reply::key_in(pugi::xml_node node, const char* child) const {
  const std::string key = node.child_value(child);
  return text("EncodingType") == "url" ? http::url_decoded(replaced(key, '+', " ")) : key;
}

std::int64_t time_in(pugi::xml_node node, const char* child) {
  std::tm parts{};
  return ::strptime(node.child_value(child), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr
             ? 0
             : ::timegm(&parts);
}

std::optional<Refusal> read_refusal(const Reply& reply, const Call& call,
                                    const Settings& settings) {
  if (reply.succeeded() && call.answer == reply.root().name()) return std::nullopt;
  const Complaint said{reply.status, reply.text("Code"), reply.text("Message"),
                       printable(settings.host())};
  // A server may refuse an upload and hang up before it has all been sent.
  if (reply.broken && said.code.empty()) {
    const Error& cause = *reply.broken;
    if (cause.kind == ErrorKind::cancelled) return Refusal{Remedy::none, cause};
    const Error error = cause.within("cannot reach " + said.host);
    if (cause.kind != ErrorKind::disconnected) return Refusal{Remedy::none, error};
    return Refusal{Remedy::retry,
                   error.with_more_advice("An endpoint without TLS must start with http://")};
  }
  if (auto error = about_the_keys(said, settings)) return Refusal{Remedy::other_keys, *error};
  if (auto error = lasting_cause(said, call.key)) return Refusal{Remedy::none, *error};
  // No S3 server answers a listing so, and a web server's 404 must not pass for "it is absent".
  if (call.answer == "ListBucketResult" && said.code.empty() && reply.status < 500 &&
      reply.status != 429 && reply.status != 408)
    return Refusal{Remedy::none,
                   {ErrorKind::unreachable,
                    fmt::format("{} answered {}, but not as an S3 server", said.host, said.status),
                    "check the endpoint, and whether it takes http or https"}};
  return by_status(said);
}

}  // namespace stage::s3
