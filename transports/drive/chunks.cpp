#include "transports/drive/chunks.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace stage::drive {
namespace {

constexpr int kMostChunksInVain = 12;

http::Request probe_of(const std::string& url) {
  return {"PUT", url, {"Content-Range: bytes */*"}};
}

Error upload_lost() {
  return {ErrorKind::not_found, "Google Drive does not keep what is sent of it"};
}

}  // namespace

Result<bool> Chunks::ask(Api::Tries& tries, http::Request request, const Cancel& cancel) {
  const bool is_a_probe = request.body.empty();
  auto answered = tries.send(std::move(request));
  const http::Response& response = tries.response;
  if (response.status == 409) {
    STAGE_ASSIGN(file_, items_.get(file_id_, cancel));
  } else if (is_a_probe && !answered && !response.broken &&
             (response.status == 403 || response.status == 429) &&
             !answered.is(ErrorKind::no_space)) {
    // Google says to start again after any 4xx. One that it only repeats leaves no choice.
    return upload_lost();
  } else if (!answered || !*answered) {
    return answered;
  } else if (response.status != 308) {
    STAGE_ASSIGN(file_, node_in(response));
  }
  // "bytes=0-N", or nothing if nothing is stored.
  const auto last = parse_integer<std::uint64_t>(split(response.header("range"), '-').back());
  stored_ = file_ ? file_->entry.stamp.size : last ? *last + 1 : 0;
  return true;
}

Status Chunks::probe(const Cancel& cancel, Api::Patience patience) {
  for (Api::Tries tries(items_.api(), cancel, patience);;) {
    STAGE_ASSIGN(const bool answered, ask(tries, probe_of(url_), cancel));
    if (answered) return {};
  }
}

Status Chunks::send(std::uint64_t offset, std::string_view data, bool last,
                    const std::function<void(std::uint64_t)>& on_sent, const Cancel& cancel) {
  const std::uint64_t end = offset + data.size();
  Api::Tries tries(items_.api(), cancel);
  bool in_doubt = false;
  for (int in_vain = 0; !file_;) {
    if (stored_ < offset || (last && stored_ >= end && !in_doubt) || in_vain > kMostChunksInVain)
      return upload_lost();
    const std::uint64_t from = stored_;
    const std::uint64_t left = end - std::min(end, from);
    if (!last && left <= kChunkUnit) break;
    const std::uint64_t size = last ? left : (left - 1) / kChunkUnit * kChunkUnit;
    const auto answered = ask(
        tries,
        in_doubt ? probe_of(url_)
                 : http::Request{"PUT",
                                 url_,
                                 {fmt::format("Content-Range: bytes {}-{}/{}", from,
                                              from + size - 1, last ? std::to_string(end) : "*")},
                                 data.substr(from - offset, size),
                                 [&](std::uint64_t sent) { on_sent(from + std::min(sent, size)); }},
        cancel);
    // libcurl resends a chunk when its connection dies, and Drive may refuse what it already has.
    const bool out_of_step =
        !in_doubt && (tries.response.status == 400 || tries.response.status == 416);
    if (!answered && !out_of_step) return answered.error();
    if (stored_ > from) {
      tries.made_progress();
      in_vain = 0;
    } else if (out_of_step || (*answered && !in_doubt)) {
      ++in_vain;
    }
    in_doubt = !answered || !*answered;
  }
  return {};
}

void Chunks::abandon(const Cancel& cancel) {
  // One try, as an upload that is left alone expires by itself.
  if (!file_) (void)Api::Tries(items_.api(), cancel).send({"DELETE", url_});
}

}  // namespace stage::drive
