#include "http/client.h"

#include <curl/curl.h>

#include <array>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/secrecy.h"
#include "base/text.h"
#include "http/headers.h"
#include "http/url.h"

namespace berth::http {
namespace {

constexpr std::size_t kMaxResponseBytes = std::size_t{1} << 30U;

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

bool is_idempotent(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "PUT" || method == "DELETE" || method == "OPTIONS";
}

// A server or its proxy may repeat the token that it refuses, and callers show what a refusal says.
Response without_token(Response response, const Request& request) {
  constexpr std::size_t kShortestToken = 8;  // Under noauth2 a token is a mere word, such as "admin".
  if (response.status < 300) return response;
  for (const auto& [name, value] : request.headers) {
    if (name != "x-auth-token" && name != "authorization") continue;
    const std::string_view token = std::string_view(value).substr(value.rfind(' ') + 1);
    if (token.size() >= kShortestToken) response.body = hide_secret(std::move(response.body), token);
  }
  return response;
}

// To libcurl, "name:" withdraws a header of its own, and "name;" sends an empty one.
HeaderList header_list(const Headers& headers) {
  std::string lines = "accept:\r\ncontent-type:\r\nexpect:\r\n";
  append_headers(lines, headers);
  curl_slist* list = nullptr;
  for (const std::string_view line : split(lines, '\n')) {
    const std::string written =
        line.ends_with(": \r") ? std::string(line.substr(0, line.size() - 3)) + ';' : std::string(trim(line));
    if (!written.empty()) list = curl_slist_append(list, written.c_str());
  }
  return {list, curl_slist_free_all};
}

// One request and its response, as libcurl's callbacks see them.
struct Transfer {
  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, Transfer* self) {
    try {
      if (*self->take && self->status() == 200) {
        (*self->take)({bytes, size});
      } else if (self->body.append(bytes, size).size() > kMaxResponseBytes) {
        fail(Fault::kUnavailable, "the response is larger than 1 GiB");
      }
      return size;
    } catch (...) {
      self->thrown = std::current_exception();
      return 0;
    }
  }

  // libcurl sends any request again if a kept connection closes unanswered, but the server may have acted on it.
  static int before_sending(Transfer* self, char* /*remote*/, char* /*local*/, int /*remote_port*/,
                            int /*local_port*/) {
    return std::exchange(self->may_send, self->may_repeat) ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  }

  [[nodiscard]] int status() const {
    long code = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  CURL* easy;
  const std::function<void(std::string_view)>* take;
  bool may_repeat;
  bool may_send = true;
  std::string body;
  std::exception_ptr thrown;
};

}  // namespace

class Client::Impl {
 public:
  Impl(const std::string& url, const ClientOptions& options) : url_(parse_http_url(url)), stop_(options.stop) {
    if (!url_.query.empty()) invalid("the URL is not like http://host:8778 or https://host/prefix: it has a '?'");
    if (!easy_ || !multi_) throw std::bad_alloc();
    url_.path.erase(url_.path.find_last_not_of('/') + 1);
    set(CURLOPT_URL, url_.origin.c_str());
    set(CURLOPT_PROXY, "");  // Not the environment's.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT_MS, long{options.timeout.count()});
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
    set(CURLOPT_PREREQFUNCTION, &Transfer::before_sending);
    if (url_.origin.starts_with("https")) set_up_tls(options);
  }

  Response send(const Request& request, const std::function<void(std::string_view)>& take) {
    const std::string target = url_.path + (request.target.empty() ? "/" : request.target);
    if (!is_one_word(request.method) || !is_one_word(target)) {
      invalid("cannot send {} {}: spaces and control characters must be encoded", quote(request.method),
              quote(target.substr(0, target.find('?'))));
    }
    Transfer transfer{easy_.get(), &take, is_idempotent(request.method)};
    const HeaderList headers = header_list(request.headers);
    set(CURLOPT_HTTPGET, 1L);
    set(CURLOPT_NOBODY, request.method == "HEAD" ? 1L : 0L);
    if (!request.body.empty() || request.method == "POST" || request.method == "PUT" || request.method == "PATCH") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      set(CURLOPT_POSTFIELDS, request.body.data());
    }
    set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(CURLOPT_REQUEST_TARGET, target.c_str());
    set(CURLOPT_HTTPHEADER, headers.get());
    set(CURLOPT_WRITEDATA, &transfer);
    set(CURLOPT_PREREQDATA, &transfer);
    const std::optional<CURLcode> result = perform();
    if (transfer.thrown) std::rethrow_exception(transfer.thrown);
    if (result != CURLE_OK) fail_with(result);
    Response response{.status = transfer.status(), .body = std::move(transfer.body)};
    for (curl_header* each = nullptr; (each = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, each)) != nullptr;)
      response.headers.emplace_back(lower(each->name), trim(each->value));
    return without_token(std::move(response), request);
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  void set_up_tls(const ClientOptions& options) {
    // Read now, so that a wrong path stops a start rather than each request.
    const auto set_pem = [this](CURLoption option, std::string pem, const std::string& file) {
      if (pem.empty() && file.empty()) return false;
      if (pem.empty()) pem = read_file(file);
      curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
      set(option, &blob);
      return true;
    };
    if (set_pem(CURLOPT_CAINFO_BLOB, options.ca_pem, options.ca_file)) set(CURLOPT_CAPATH, nullptr);
    set_pem(CURLOPT_SSLCERT_BLOB, options.certificate_pem, options.certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, options.key_pem, options.key);
    set(CURLOPT_KEYPASSWD, "");  // An encrypted key must fail, not prompt on a terminal that nobody watches.
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    set(CURLOPT_SSL_VERIFYPEER, options.insecure ? 0L : 1L);
    set(CURLOPT_SSL_VERIFYHOST, options.insecure ? 0L : 2L);
  }

  // Nothing if it was stopped. curl_easy_perform would notice that only after a second.
  std::optional<CURLcode> perform() {
    const std::stop_callback wake(stop_, [this] { curl_multi_wakeup(multi_.get()); });
    curl_multi_add_handle(multi_.get(), easy_.get());
    int running = 1;
    while (!stop_.stop_requested() && curl_multi_perform(multi_.get(), &running) == CURLM_OK && running > 0)
      curl_multi_poll(multi_.get(), nullptr, 0, 1000, nullptr);
    const CURLMsg* end = curl_multi_info_read(multi_.get(), &running);
    const auto result = end != nullptr ? std::optional(end->data.result) : std::nullopt;
    curl_multi_remove_handle(multi_.get(), easy_.get());
    return result;
  }

  // Outside TLS, libcurl's own words hold timings, and callers log a failure only when its words change.
  [[noreturn]] void fail_with(std::optional<CURLcode> result) const {
    const auto give_up = [this](Cause cause, std::string_view why) {
      return Error(Fault::kUnavailable, cause, fmt::format("no response from {}: {}", url_.origin, why));
    };
    if (!result) throw give_up(Cause::kOther, "stopped");
    long system_error = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_OS_ERRNO, &system_error);
    switch (*result) {
      case CURLE_SSL_CONNECT_ERROR:
        throw give_up(Cause::kNoTls, detail_.data());
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_SSL_CACERT_BADFILE:
        throw give_up(Cause::kUntrustedServer, detail_.data());
      case CURLE_SSL_CERTPROBLEM:
        throw give_up(Cause::kOther, detail_.data());
      case CURLE_COULDNT_CONNECT:
        throw give_up(Cause::kNoResponse, std::generic_category().message(static_cast<int>(system_error)));
      case CURLE_OPERATION_TIMEDOUT:
        throw give_up(Cause::kNoResponse, "timed out");
      case CURLE_GOT_NOTHING:
      case CURLE_ABORTED_BY_CALLBACK:
        throw give_up(Cause::kNoResponse, "the server closed the connection");
      default:
        throw give_up(Cause::kNoResponse, curl_easy_strerror(*result));
    }
  }

  HttpUrl url_;  // Its path is the prefix of every target.
  std::stop_token stop_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(), curl_multi_cleanup};
};

Client::Client(const std::string& url, const ClientOptions& options) {
  // Once, and before any handle: it is not safe beside other calls of libcurl.
  [[maybe_unused]] static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  impl_ = std::make_unique<Impl>(url, options);
}

Client::~Client() = default;
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;

Response Client::send(const Request& request) { return impl_->send(request, {}); }

Response Client::stream(const Request& request, const std::function<void(std::string_view)>& take) {
  return impl_->send(request, take);
}

}  // namespace berth::http
