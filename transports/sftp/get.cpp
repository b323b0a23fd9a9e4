#include "transports/sftp/get.hpp"

#include <deque>
#include <list>

#include "transports/sftp/download.hpp"
#include "transports/sftp/helper/small_reads.hpp"
#include "transports/sftp/helper/summaries.hpp"

namespace stage::sftp {
namespace {

constexpr std::uint64_t kSmallFile = 128 * kKiB;
/// Files up to this size, which one channel carries in a round trip, are read without first
/// checking that they are as listed, unless they changed just now.
constexpr std::uint64_t kSmallSettledFile = 2 * kMiB;
/// Bounds the files that a destination has half-written at once.
constexpr std::size_t kMostDownloads = 128;

/// A small file is read on the guess that it is still as it was listed: READ, FSTAT and CLOSE
/// leave together. If the guess was wrong, it becomes an ordinary Download.
struct Guess {
  ReadRequest request;
  Claim claim;
  std::vector<std::string> parts;
  int unanswered = 0;
  bool right = true;
};

using GuessPtr = std::shared_ptr<Guess>;

class Getter {
public:
  Getter(Pipeline& pipeline, Queue<ReadRequest>& files, ReadSink& sink)
      : pipeline_(pipeline), files_(files), sink_(sink) {}

  bool refill() {
    std::uint64_t unrequested = 0;
    for (const auto& download : downloads_) {
      download->advance();
      unrequested += download->unrequested();
    }
    std::erase_if(downloads_, [](const auto& download) { return download->ended(); });
    // The answers to a file's OPEN and FSTAT each wait behind a window of data.
    while (unrequested < 3 * pipeline_.window() &&
           guessed_ + small_.bytes() + summaries_.bytes() < pipeline_.window() &&
           downloads_.size() < kMostDownloads && pipeline_.can_claim()) {
      if (!wrong_guesses_.empty()) {
        unrequested += download(std::move(wrong_guesses_.front()));
        wrong_guesses_.pop_front();
        continue;
      }
      auto request = files_.try_pop();
      if (!request) break;
      unrequested += start(std::move(*request));
    }
    small_.send_some(/*is_the_last=*/files_.drained());
    summaries_.send_some(/*is_the_last=*/files_.drained());
    return files_.drained() && downloads_.empty() && wrong_guesses_.empty();
  }

private:
  /// Gives the bytes that are yet to be asked for.
  std::uint64_t start(ReadRequest request) {
    const bool has_helper = pipeline_.extensions().helper;
    const std::uint64_t size = request.seen.stamp.size;
    const std::uint64_t small =
        request.seen.unsettled_ms > 0 || (has_helper && !request.similar.empty())
            ? kSmallFile
            : std::clamp(pipeline_.window(), kSmallFile, kSmallSettledFile);
    if (has_helper && request.summary)
      summaries_.add(std::move(request));
    else if (size > small || request.resume_at > 0 || request.length)
      return download(std::move(request));
    else if (has_helper && size <= kSmallFile)
      small_.add(std::move(request));
    else
      guess(std::move(request));
    return 0;
  }

  std::uint64_t download(ReadRequest request) {
    downloads_.push_back(
        std::make_shared<Download>(pipeline_, sink_, in_flight_, std::move(request)));
    downloads_.back()->advance();
    return downloads_.back()->unrequested();
  }

  void guess(ReadRequest request) {
    const Claim claim = pipeline_.claim(request.seen.stamp.size);
    guessed_ += claim.bytes;
    const auto file = std::make_shared<Guess>(Guess{std::move(request), claim});
    const auto opened = [this, file](Reply& reply) {
      const auto handle = reply.handle();
      if (handle) return read_all(file, *handle);
      release(*file);
      sink_.on_end(file->request.job, handle.error());
    };
    pipeline_.send(claim.lane, Type::open, opened, file->request.path, kOpenRead, Attributes{});
  }

  void read_all(const GuessPtr& file, const std::string& handle) {
    const LaneId lane = file->claim.lane;
    const std::uint64_t size = file->request.seen.stamp.size;
    for (std::uint64_t offset = 0; offset < size; offset += pipeline_.request_size()) {
      const auto wanted = static_cast<std::uint32_t>(
          std::min<std::uint64_t>(pipeline_.request_size(), size - offset));
      const auto arrived = [this, file, wanted, part = file->parts.size()](Reply& reply) {
        auto data = reply.take_data();
        file->right &= data && data->size() == wanted;
        if (data) file->parts[part] = std::move(*data);
        answered(*file);
      };
      file->parts.emplace_back();
      pipeline_.send(lane, Type::read, arrived, handle, offset, wanted);
    }
    const auto checked = [this, file](Reply& reply) {
      const auto now = reply.entry();
      file->right &= now && now->kind == Kind::file && now->stamp == file->request.seen.stamp;
      answered(*file);
    };
    file->unanswered = static_cast<int>(file->parts.size()) + 1;
    pipeline_.send(lane, Type::fstat, checked, handle);
    pipeline_.send_and_forget(lane, Type::close, handle);
  }

  void answered(Guess& file) {
    if (--file.unanswered > 0) return;
    release(file);
    if (!file.right) return wrong_guesses_.push_back(std::move(file.request));
    const JobId job = file.request.job;
    sink_.on_open(job, file.request.seen, 0);
    for (std::string& part : file.parts) {
      if (!sink_.on_data(job, std::move(part))) return sink_.on_end(job, cancelled_error());
    }
    sink_.on_end(job, {});
  }

  void release(const Guess& file) {
    guessed_ -= file.claim.bytes;
    pipeline_.release(file.claim);
  }

  Pipeline& pipeline_;
  Queue<ReadRequest>& files_;
  ReadSink& sink_;
  std::list<std::shared_ptr<Download>> downloads_;
  std::deque<ReadRequest> wrong_guesses_;
  helper::SmallReads small_{pipeline_, sink_, wrong_guesses_};
  helper::Summaries summaries_{pipeline_, sink_};
  std::uint64_t in_flight_ = 0;
  std::uint64_t guessed_ = 0;
};

}  // namespace

Status get_files(const std::shared_ptr<Session>& session, Queue<ReadRequest>& files, ReadSink& sink,
                 const Cancel& cancel) {
  Pipeline pipeline(session);
  pipeline.narrow_window(sink.read_ahead());
  Getter getter(pipeline, files, sink);
  return pipeline.run(
      files, [&] { return getter.refill(); }, cancel);
}

}  // namespace stage::sftp
