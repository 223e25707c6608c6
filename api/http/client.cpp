#include "api/http/client.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "api/http/parser.h"
#include "api/http/tls.h"
#include "api/http/wire.h"
#include "core/error.h"
#include "core/text.h"

namespace berth::http {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxResponseBytes = std::size_t{1} << 30U;
constexpr int kBlockBytes = 64 * 1024;
constexpr auto kNowhere = std::string_view::npos;

// The exchange failed; `what()` says how.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The peer closed or reset the connection, or never took it.
struct Disconnected : Failure {
  using Failure::Failure;
  explicit Disconnected(int error) : Failure(std::generic_category().message(error)) {}
};

struct Url {
  bool tls = false;
  std::string authority;
  std::string host;
  std::string port;
  std::string prefix;
};

Url parse_url(std::string_view text) {
  if (text.find('@') != kNowhere) invalid("a URL may not hold a user name or password");
  const auto refuse = [&] { invalid("{} is not a URL like http://host:8778 or https://host/prefix", quote(text)); };
  const auto scheme_end = text.find("://");
  const std::string scheme = lower(text.substr(0, scheme_end));
  if (scheme_end == kNowhere || (scheme != "http" && scheme != "https")) refuse();
  if (!is_one_word(text) || text.find_first_of("?#") != kNowhere) refuse();

  const std::string_view rest = text.substr(scheme_end + 3);
  Url url{.tls = scheme == "https", .authority = std::string(rest.substr(0, rest.find('/')))};
  url.prefix = rest.substr(url.authority.size());
  while (url.prefix.ends_with('/')) url.prefix.pop_back();

  const bool bracketed = url.authority.starts_with('[');
  const auto colon = url.authority.find(':', bracketed ? url.authority.find(']') : 0);
  url.host = url.authority.substr(0, colon);
  if (bracketed && !url.host.ends_with(']')) refuse();
  if (bracketed) url.host = url.host.substr(1, url.host.size() - 2);
  const std::int64_t usual_port = url.tls ? 443 : 80;
  const auto port = colon == kNowhere ? usual_port : parse_integer(url.authority.substr(colon + 1)).value_or(0);
  if (url.host.empty() || port < 1 || port > 65535) refuse();
  url.port = std::to_string(port);
  return url;
}

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Bio read_from(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

std::vector<Certificate> parse_certificates(const std::string& pem, std::string_view what) {
  const Bio input = read_from(pem);
  std::vector<Certificate> found;
  while (X509* next = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)) found.emplace_back(next, X509_free);
  ERR_clear_error();
  if (found.empty()) invalid("the {} is not in PEM form", what);
  return found;
}

void use_identity(SSL_CTX* context, const std::string& certificate_pem, const std::string& key_pem) {
  const auto chain = parse_certificates(certificate_pem, "client certificate");
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(read_from(key_pem).get(), nullptr, SSL_CTX_get_default_passwd_cb(context), nullptr),
      EVP_PKEY_free);
  if (!key || SSL_CTX_use_cert_and_key(context, chain.front().get(), key.get(), nullptr, 1) != 1) {
    invalid("cannot use the client certificate with its key: {}", take_tls_error());
  }
  for (std::size_t at = 1; at < chain.size(); ++at) SSL_CTX_add1_chain_cert(context, chain[at].get());
}

TlsContext make_client_tls(const ClientOptions& options) {
  TlsContext context = make_tls_context(TLS_client_method());
  if (!options.ca_pem.empty()) {
    for (const auto& authority : parse_certificates(options.ca_pem, "certificate authority")) {
      X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get());
    }
  } else if (!options.ca_file.empty()) {
    load_authorities(context.get(), options.ca_file);
  } else if (!options.insecure) {
    SSL_CTX_set_default_verify_paths(context.get());
  }
  SSL_CTX_set_verify(context.get(), options.insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  if (!options.certificate.empty()) load_identity(context.get(), options.certificate, options.key);
  if (!options.certificate_pem.empty()) use_identity(context.get(), options.certificate_pem, options.key_pem);
  return context;
}

bool is_idempotent(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "PUT" || method == "DELETE" || method == "OPTIONS";
}

// A connection whose calls block until `deadline` at most. OpenSSL works on memory, since its own writes to a socket
// would raise SIGPIPE.
class Channel {
 public:
  Channel(const Clock::time_point& deadline, std::stop_token stop) : deadline_(deadline), stop_(std::move(stop)) {}
  ~Channel() { close(); }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  void open(const Url& url, SSL_CTX* tls) {
    close();
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(url.host.c_str(), url.port.c_str(), &hints, &found); error != 0) {
      throw Failure(gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
    int error = connect_to(*found);
    while (error != 0 && found->ai_next != nullptr) {
      found = found->ai_next;
      error = connect_to(*found);
    }
    if (error != 0) throw Disconnected(error);
    if (tls != nullptr) shake_hands(url.host, tls);
  }

  void close() {
    session_.reset();
    if (socket_ >= 0) ::close(std::exchange(socket_, -1));
  }

  // Between exchanges, anything to read means that the server has hung up.
  [[nodiscard]] bool is_reusable() const {
    pollfd watch{.fd = socket_, .events = POLLIN};
    return socket_ >= 0 && poll(&watch, 1, 0) == 0;
  }

  void write(std::string_view bytes) {
    if (!session_) {
      send_all(bytes);
      return;
    }
    while (!bytes.empty()) {
      const int size = static_cast<int>(std::min<std::size_t>(bytes.size(), kBlockBytes));
      const std::size_t written = run_tls([&] { return SSL_write(session_.get(), bytes.data(), size); });
      if (written == 0) throw Disconnected("the server closed the connection");
      bytes.remove_prefix(written);
      send_tls_output();
    }
  }

  // Valid until the next call. Empty at the end of the stream.
  std::string_view read() {
    if (!session_) return receive();
    const std::size_t size = run_tls([&] { return SSL_read(session_.get(), plain_.data(), kBlockBytes); });
    return {plain_.data(), size};
  }

 private:
  // Returns errno, or 0.
  int connect_to(const addrinfo& address) {
    close();
    socket_ = socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (socket_ < 0) return errno;
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(socket_, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
    // An address that stays silent must leave time for the next.
    const auto now = Clock::now();
    if (!wait_until(POLLOUT, address.ai_next != nullptr ? now + (deadline_ - now) / 2 : deadline_)) return ETIMEDOUT;
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error, &size);
    return error;
  }

  void shake_hands(const std::string& host, SSL_CTX* tls) {
    session_.reset(SSL_new(tls));
    SSL* session = session_.get();
    if (session == nullptr) throw Failure(take_tls_error());
    SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1;
    if (!is_address &&
        (SSL_set1_host(session, host.c_str()) != 1 || SSL_set_tlsext_host_name(session, host.c_str()) != 1)) {
      throw Failure(take_tls_error());
    }
    if (run_tls([&] { return SSL_connect(session); }) == 0) throw Disconnected("closed during the TLS handshake");
  }

  // Repeats an OpenSSL call until it has the bytes that it needs. Returns its result, or 0 after close_notify.
  template <typename Call>
  std::size_t run_tls(const Call& call) {
    while (true) {
      ERR_clear_error();
      const int result = call();
      if (result > 0) return result;
      const int error = SSL_get_error(session_.get(), result);
      if (error == SSL_ERROR_ZERO_RETURN) return 0;
      if (error != SSL_ERROR_WANT_READ) throw Failure(describe_tls_failure());
      send_tls_output();
      const std::string_view bytes = receive();
      if (bytes.empty()) throw Disconnected("the server closed the connection");
      BIO_write(SSL_get_rbio(session_.get()), bytes.data(), static_cast<int>(bytes.size()));
    }
  }

  [[nodiscard]] std::string describe_tls_failure() const {
    const std::string reason = "TLS: " + take_tls_error();
    const auto verdict = SSL_get_verify_result(session_.get());
    return verdict == X509_V_OK ? reason : fmt::format("{} ({})", reason, X509_verify_cert_error_string(verdict));
  }

  void send_tls_output() {
    BIO* output = SSL_get_wbio(session_.get());
    std::string bytes(BIO_ctrl_pending(output), '\0');
    BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
    send_all(bytes);
  }

  void send_all(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent >= 0) {
        bytes.remove_prefix(sent);
      } else if (errno == EAGAIN || errno == EINTR) {
        wait_for(POLLOUT);
      } else {
        throw Disconnected(errno);
      }
    }
  }

  std::string_view receive() {
    while (true) {
      wait_for(POLLIN);
      const auto size = recv(socket_, received_.data(), received_.size(), 0);
      if (size >= 0) return {received_.data(), static_cast<std::size_t>(size)};
      if (errno != EAGAIN && errno != EINTR) throw Disconnected(errno);
    }
  }

  void wait_for(short event) const {
    if (!wait_until(event, deadline_)) throw Failure("timed out");
  }

  [[nodiscard]] bool wait_until(short event, Clock::time_point end) const {
    const std::chrono::milliseconds longest_poll{stop_.stop_possible() ? 100 : 60'000};
    for (auto now = Clock::now(); now < end; now = Clock::now()) {
      if (stop_.stop_requested()) throw Failure("stopped");
      const auto left = std::min(std::chrono::ceil<std::chrono::milliseconds>(end - now), longest_poll);
      pollfd watch{.fd = socket_, .events = event};
      if (poll(&watch, 1, static_cast<int>(left.count())) > 0) return true;
    }
    return false;
  }

  const Clock::time_point& deadline_;
  std::stop_token stop_;
  int socket_ = -1;
  std::unique_ptr<SSL, decltype(&SSL_free)> session_{nullptr, SSL_free};
  std::array<char, kBlockBytes> received_{};
  std::array<char, kBlockBytes> plain_{};
};

}  // namespace

class Client::Impl {
 public:
  Impl(const std::string& url, const ClientOptions& options)
      : url_(parse_url(url)), timeout_(options.timeout), channel_(deadline_, options.stop) {
    if (url_.tls) tls_ = make_client_tls(options);
  }

  Response send(const Request& request, std::function<void(std::string_view)> take) {
    take_ = std::move(take);
    const std::string wire = format_request(request);
    deadline_ = Clock::now() + timeout_;
    try {
      if (auto response = try_kept_connection(request, wire)) return std::move(*response);
      channel_.open(url_, tls_.get());
      return exchange(request, wire);
    } catch (const Failure& failure) {
      channel_.close();
      fail(Fault::kUnavailable, "no response from {}://{}: {}", url_.tls ? "https" : "http", url_.authority,
           failure.what());
    } catch (...) {
      channel_.close();  // The rest of the response is still on its way.
      throw;
    }
  }

 private:
  [[nodiscard]] std::string format_request(const Request& request) const {
    const std::string target = url_.prefix + (request.target.empty() ? "/" : request.target);
    if (!is_one_word(request.method) || !is_one_word(target)) {
      invalid("cannot send {} {}: spaces and control characters must be encoded", quote(request.method), quote(target));
    }
    std::string wire = fmt::format("{} {} HTTP/1.1\r\n", request.method, target);
    if (!find_header(request.headers, "host")) wire += fmt::format("host: {}\r\n", url_.authority);
    append_headers(wire, request.headers);
    if (!request.body.empty() || request.method == "POST" || request.method == "PUT" || request.method == "PATCH") {
      wire += fmt::format("content-length: {}\r\n", request.body.size());
    }
    wire.append("\r\n").append(request.body);
    return wire;
  }

  // Nothing if the request should go over a new connection.
  std::optional<Response> try_kept_connection(const Request& request, std::string_view wire) {
    if (!channel_.is_reusable()) return std::nullopt;
    try {
      return exchange(request, wire);
    } catch (const Disconnected&) {
      // The server may have closed it as idle just now, but it may also have acted on the request.
      if (response_began_ || !is_idempotent(request.method)) throw;
      return std::nullopt;
    }
  }

  Response exchange(const Request& request, std::string_view wire) {
    response_began_ = false;
    unparsed_.clear();
    bool sent_whole = true;
    try {
      channel_.write(wire);
    } catch (const Disconnected&) {
      sent_whole = false;  // The server may have said why before it hung up.
    }
    while (true) {
      Response response;
      Parser<Response> parser(response);
      parser.skip(request.method == "HEAD");
      while (!parser.is_done()) {
        parse_or_receive(parser);
        if (take_ && response.status == 200 && !response.body.empty()) take_(std::exchange(response.body, {}));
        if (response.body.size() > kMaxResponseBytes) throw Failure("the response is larger than 1 GiB");
      }
      if (response.status < 200) continue;
      if (!sent_whole || !parser.keep_alive() || !unparsed_.empty()) channel_.close();
      return response;
    }
  }

  void parse_or_receive(Parser<Response>& parser) {
    boost::system::error_code error = boost::beast::http::error::need_more;
    if (!unparsed_.empty()) {
      error = {};
      unparsed_.erase(0, parser.put(boost::asio::const_buffer(unparsed_.data(), unparsed_.size()), error));
    }
    if (!error) return;
    if (error != boost::beast::http::error::need_more) throw Failure("malformed HTTP: " + error.message());
    if (unparsed_.size() > kMaxHeadBytes) throw Failure("malformed HTTP: a header does not end");
    const std::string_view bytes = channel_.read();
    if (!bytes.empty()) {
      response_began_ = true;
      unparsed_ += bytes;
    } else if (parser.is_header_done() && parser.need_eof()) {
      parser.put_eof(error);
      if (error) throw Disconnected("the response was cut short");
    } else {
      throw Disconnected("the server closed the connection");
    }
  }

  Url url_;
  std::chrono::milliseconds timeout_;
  TlsContext tls_{nullptr, SSL_CTX_free};
  Clock::time_point deadline_;
  Channel channel_;
  std::function<void(std::string_view)> take_;  // Empty unless the body is streamed.
  std::string unparsed_;
  bool response_began_ = false;
};

Client::Client(const std::string& url, const ClientOptions& options) : impl_(std::make_unique<Impl>(url, options)) {}
Client::~Client() = default;
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;

Response Client::send(const Request& request) { return impl_->send(request, {}); }

Response Client::stream(const Request& request, const std::function<void(std::string_view)>& take) {
  return impl_->send(request, take);
}

}  // namespace berth::http
