#include "transports/http/client.hpp"

#include <curl/curl.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace stage::http {
namespace {

/// Far more than any page or range that we ask for.
constexpr std::size_t kLargestReply = 64 * kMiB;
constexpr long kIdleConnections = 256;
constexpr long kBufferSize = 256 * kKiB;

class Exchange {
public:
  Exchange(const Request& request, const Cancel& cancel, Millis timeout,
           const std::string& authorities)
      : request_(request), cancel_(cancel) {
    const long seconds = std::max<long>(1, static_cast<long>(timeout.count() / 1000));
    set(CURLOPT_URL, request.url.c_str());
    const bool may_lack_tls = request.is_the_users || request.is_signed;
    set(CURLOPT_PROTOCOLS_STR,
        may_lack_tls && lowercase(request.url).starts_with("http:") ? "http,https" : "https");
    if (request.is_signed) set(CURLOPT_PATH_AS_IS, 1L);
    if (request.is_the_users) set(CURLOPT_TIMEOUT, seconds);
    set(CURLOPT_USERAGENT, "stage (gzip)");
    // Each transfer gets a TCP window of its own, which HTTP/2 would have them share.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, seconds * request.patience);
    // Hundreds of small requests may be under way, and libcurl's own sizes do for those.
    if (request.method == "GET") set(CURLOPT_BUFFERSIZE, kBufferSize);
    if (request.body.size() > kBufferSize) set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferSize);
    set(CURLOPT_ERRORBUFFER, failure_.data());
    set(CURLOPT_WRITEFUNCTION, on_data);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_XFERINFOFUNCTION, on_progress);
    set(CURLOPT_XFERINFODATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    trust(authorities);
    set_method_and_headers();
  }

  [[nodiscard]] CURL* handle() const { return easy_.get(); }
  [[nodiscard]] bool cancelled() const { return cancel_.requested(); }

  void finish(CURLcode code) {
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &response.status);
    for (curl_header* line = nullptr;
         (line = curl_easy_nextheader(handle(), CURLH_HEADER, -1, line)) != nullptr;)
      response.headers.emplace(lowercase(line->name), trimmed(line->value));
    if (code != CURLE_OK) response.broken = cancelled() ? cancelled_error() : error_for(code);
  }

  Response response;
  bool started = false;
  bool done = false;
  std::condition_variable ended;

private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle(), option, value);
  }

  /// A libcurl that was built elsewhere does not know where this system keeps its authorities.
  [[nodiscard]] std::string system_bundle() const {
    char* built_in = nullptr;
    curl_easy_getinfo(handle(), CURLINFO_CAINFO, &built_in);
    if (built_in == nullptr) return "";
    if (::access(built_in, R_OK) == 0) return built_in;
    for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",                 // Debian
                               "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat
                               "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
                               "/etc/ssl/ca-bundle.pem"}) {                          // SUSE
      if (::access(bundle, R_OK) == 0) return bundle;
    }
    return "";
  }

  // libcurl reads the proxy variables by itself, but not these.
  void trust(std::string file) {
    if (file.empty()) file = environment("CURL_CA_BUNDLE");
    if (file.empty()) file = environment("SSL_CERT_FILE");
    if (file.empty()) file = system_bundle();
    const std::string folder = environment("SSL_CERT_DIR");
    // With a folder too, even its built-in one, libcurl reads the file anew for each connection.
    if (!folder.empty() || !file.empty())
      set(CURLOPT_CAPATH, folder.empty() ? nullptr : folder.c_str());
    if (file.empty()) return;
    set(CURLOPT_CAINFO, file.c_str());
    set(CURLOPT_PROXY_CAINFO, file.c_str());
  }

  void set_method_and_headers() {
    if ((request_.method == "GET" && !request_.is_signed) || request_.is_the_users) {
      // libcurl keeps the Authorization header from any other host.
      set(CURLOPT_FOLLOWLOCATION, 1L);
      set(CURLOPT_MAXREDIRS, 4L);
      set(CURLOPT_POSTREDIR, long{CURL_REDIR_POST_ALL});
    }
    if (request_.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request_.method != "GET") {
      set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    }
    const auto has = [this](std::string_view name) {
      return std::any_of(request_.headers.begin(), request_.headers.end(),
                         [name](const auto& line) { return lowercase(line).starts_with(name); });
    };
    if (!has("range:") && !request_.is_signed) set(CURLOPT_ACCEPT_ENCODING, "gzip");
    // A name without a value drops a header that libcurl would add.
    add_header("Expect:");
    if (!has("content-type:")) add_header("Content-Type:");
    for (const std::string& line : request_.headers) add_header(line.c_str());
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void add_header(const char* line) { headers_.reset(curl_slist_append(headers_.release(), line)); }

  [[nodiscard]] Error error_for(CURLcode code) const {
    const std::string cause =
        printable(trimmed(failure_[0] == 0 ? curl_easy_strerror(code) : failure_.data()));
    switch (code) {
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_SSL_CACERT_BADFILE:
        return {ErrorKind::unreachable, "its certificate cannot be verified: " + cause,
                "if your site inspects HTTPS, CURL_CA_BUNDLE or SSL_CERT_FILE must name its "
                "authority's certificate"};
      case CURLE_URL_MALFORMAT:
      case CURLE_UNSUPPORTED_PROTOCOL:
        return {ErrorKind::unreachable, cause, "check HTTPS_PROXY and the URL"};
      default:
        return {ErrorKind::disconnected, cause,
                "check the network; many clusters need HTTPS_PROXY, or a login node"};
    }
  }

  static std::size_t on_data(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    Exchange& exchange = *static_cast<Exchange*>(self);
    std::string& body = exchange.response.body;
    if (body.size() > kLargestReply) return 0;
    if (curl_off_t whole = 0; body.empty()) {
      curl_easy_getinfo(exchange.handle(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &whole);
      body.reserve(std::clamp<curl_off_t>(whole, 0, kLargestReply));
    }
    body.append(data, size);
    return size;
  }

  static int on_progress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t sent) {
    const Request& request = static_cast<Exchange*>(self)->request_;
    if (request.on_sent) request.on_sent(sent);
    return 0;
  }

  const Request& request_;
  const Cancel& cancel_;
  std::array<char, CURL_ERROR_SIZE> failure_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

CURLM* new_multi() {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = kStarted == CURLE_OK ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw std::bad_alloc();
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, kIdleConnections);
  return multi;
}

}  // namespace

const std::string& Response::header(std::string_view name) const {
  static const std::string kNone;
  const auto found = headers.find(name);
  return found == headers.end() ? kNone : found->second;
}

std::optional<std::int64_t> Response::time(std::string_view name) const {
  const std::int64_t seconds = curl_getdate(header(name).c_str(), nullptr);
  return seconds < 0 ? std::nullopt : std::optional(seconds);
}

class Client::Loop {
public:
  Loop() : thread_([this] { run(); }) {}

  ~Loop() {
    stopping_ = true;
    curl_multi_wakeup(multi_);
    thread_.join();
    curl_multi_cleanup(multi_);
  }

  void carry_out(Exchange& exchange) {
    std::unique_lock lock(mutex_);
    exchanges_.push_back(&exchange);
    curl_multi_wakeup(multi_);
    exchange.ended.wait(lock, [&] { return exchange.done; });
  }

private:
  void run() {
    while (!stopping_) {
      for (Exchange* exchange : under_way()) {
        if (!std::exchange(exchange->started, true))
          curl_multi_add_handle(multi_, exchange->handle());
        if (exchange->cancelled()) end(exchange->handle(), CURLE_ABORTED_BY_CALLBACK);
      }
      int count = 0;
      curl_multi_perform(multi_, &count);
      while (const CURLMsg* news = curl_multi_info_read(multi_, &count))
        end(news->easy_handle, news->data.result);
      curl_multi_poll(multi_, nullptr, 0, static_cast<int>(kCancelPoll.count()), nullptr);
    }
  }

  std::vector<Exchange*> under_way() {
    const std::lock_guard lock(mutex_);
    return exchanges_;
  }

  void end(CURL* handle, CURLcode code) {
    curl_multi_remove_handle(multi_, handle);
    const std::lock_guard lock(mutex_);
    const auto found =
        std::find_if(exchanges_.begin(), exchanges_.end(),
                     [handle](const Exchange* one) { return one->handle() == handle; });
    (*found)->finish(code);
    (*found)->done = true;
    (*found)->ended.notify_one();
    exchanges_.erase(found);
  }

  CURLM* const multi_ = new_multi();
  std::mutex mutex_;
  std::vector<Exchange*> exchanges_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

Client::Client(Millis timeout, std::string authorities)
    : timeout_(timeout), authorities_(std::move(authorities)), loop_(std::make_unique<Loop>()) {}

Client::~Client() = default;

Response Client::send(const Request& request, const Cancel& cancel) {
  if (cancel.requested()) return {.broken = cancelled_error()};
  Exchange exchange(request, cancel, timeout_, authorities_);
  loop_->carry_out(exchange);
  return std::move(exchange.response);
}

}  // namespace stage::http
