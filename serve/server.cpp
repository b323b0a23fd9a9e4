#include "serve/server.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/machine.hpp"
#include "serve/contents.hpp"
#include "serve/listings.hpp"
#include "serve/standard.hpp"
#include "serve/summarizer.hpp"
#include "transports/local/posix.hpp"

namespace stage::serve {
namespace {

namespace helper = sftp::helper;

constexpr std::size_t kLongestRequest = 2 * kMiB;

class Server {
public:
  /// Gives whether the input was SFTP to its end.
  bool run() {
    std::string buffer(2 * kLongestRequest, '\0');
    for (std::size_t start = 0, end = 0;;) {
      const ssize_t count = ::read(STDIN_FILENO, &buffer[end], buffer.size() - end);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return count == 0 && start == end;
      for (end += count; end - start >= 4;) {
        const std::size_t length = sftp::read_u32(&buffer[start]);
        if (length < 5 || length > kLongestRequest - 4) return false;
        if (end - start - 4 < length) break;
        answer({&buffer[start + 4], length});
        start += 4 + length;
      }
      replies_.flush();
      if (start < end && start < kLongestRequest) continue;
      std::memmove(buffer.data(), &buffer[start], end - start);
      end -= std::exchange(start, 0);
    }
  }

private:
  void answer(std::string_view packet) {
    const auto type = static_cast<sftp::Type>(packet[0]);
    sftp::Fields in(packet.substr(1));
    const RequestId id = in.u32();
    if (type == sftp::Type::init) return greet();
    if (type != sftp::Type::extended) return standard_.answer(type, id, in);
    const std::string_view name = in.text();
    if (name == helper::kWriteFiles) return unpacked(id, in, &Server::write_files);
    if (name == helper::kReadFiles) return unpacked(id, in, &Server::read_files);
    if (name == helper::kSplice) return unpacked(id, in, &Server::splice);
    if (name == helper::kCompress) return unpacked(id, in, &Server::compress_file);
    if (name == helper::kList) return unpacked(id, in, &Server::list);
    if (name == helper::kSummarize) return unpacked(id, in, &Server::summarize);
    if (name == helper::kMore) return streams_.ask_for_more(id, in.u32());
    if (name == helper::kReadUnless) return standard_.read(id, in, /*unless=*/true);
    standard_.answer_extension(name, id, in);
  }

  void greet() {
    std::string pairs = StandardRequests::greeting();
    sftp::append(pairs, helper::kGreeting);
    sftp::append(pairs, helper::version());
    replies_.send_encoded(sftp::Type::version, 3, pairs);
  }

  template <class Message>
  void unpacked(RequestId id, sftp::Fields& in,
                void (Server::*handle)(RequestId, const Message&, std::string_view content)) {
    const auto message = helper::unpack<Message>(in.text());
    message ? (this->*handle)(id, *message, in.text()) : replies_.send_errno(id, EINVAL);
  }

  void write_files(RequestId id, const std::vector<helper::SmallWrite>& files,
                   std::string_view content) {
    std::vector<helper::SmallWritten> answers;
    for (const helper::SmallWrite& file : files) {
      if (file.data_size > content.size()) return replies_.send_errno(id, EINVAL);
      answers.push_back(write_small(file, content.substr(0, file.data_size)));
      content.remove_prefix(file.data_size);
    }
    replies_.send_message(id, answers);
  }

  void read_files(RequestId id, const std::vector<helper::SmallRead>& files,
                  std::string_view /*content*/) {
    std::vector<std::uint32_t> are_as_listed;
    std::string content;
    for (const helper::SmallRead& file : files) {
      const auto data = content.size() < sftp::kLongestPacket / 2 ? read_small(file) : std::nullopt;
      are_as_listed.push_back(data ? 1 : 0);
      if (data) content += *data;
    }
    replies_.send_message(id, are_as_listed, content);
  }

  void splice(RequestId id, const helper::Splice& write, std::string_view /*content*/) {
    const Status written =
        write_spliced(standard_.file_of(write.handle), write.offset, write.data, write.borrowed);
    replies_.send_message(id, written ? std::nullopt : std::optional(written.error()));
  }

  void compress_file(RequestId id, const Compression& work, std::string_view /*content*/) {
    replies_.send_message(id, compress(work));
  }

  void list(RequestId id, const helper::FolderToList& folder, std::string_view /*content*/) {
    listings_.ask(id, folder);
  }

  void summarize(RequestId id, const std::vector<helper::FileToSummarize>& files,
                 std::string_view /*content*/) {
    summarizer_.ask(id, files);
  }

  Replies replies_;
  Streams streams_{replies_};
  StandardRequests standard_{replies_};
  Listings listings_{streams_};
  Summarizer summarizer_{streams_};
};

}  // namespace

bool is_asked_for(int argc, char** argv) {
  return argc == 2 && argv[1] == std::string_view("serve") && ::isatty(STDIN_FILENO) == 0;
}

int run_server() {
  // Relative paths must lead where SFTP's do, and only some SFTP servers follow such a move.
  if (std::error_code unknown; !std::filesystem::equivalent(".", home_folder(), unknown)) {
    std::fputs("a start-up file leaves the home folder\n", stderr);
    return 1;
  }
  // A file that is too large then fails by itself.
  std::signal(SIGXFSZ, SIG_IGN);
  local::stamp_as_clients_do();
  return Server().run() ? 0 : 1;
}

}  // namespace stage::serve
