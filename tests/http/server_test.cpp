#include "http/server.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "http/client.h"
#include "tests/http/loopback.h"
#include "tests/support/certificates.h"

namespace berth::http {
namespace {

using std::chrono_literals::operator""ms;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Echoes the body; the target picks other behaviour.
class EchoApplication final : public Application {
 public:
  [[nodiscard]] std::size_t body_limit(const Request& head) const override {
    return head.target == "/large" ? 16'000'000 : 10;
  }

  void handle(Request request, Reply reply) override {
    if (request.target == "/throw") throw std::runtime_error("secret");
    if (request.target == "/drop") return;
    if (request.target == "/hold") {
      const std::lock_guard lock(mutex_);
      held_.push_back(std::move(reply));
      arrived_.notify_all();
    } else if (request.target == "/peer") {
      reply({.body = fmt::format("{} {} {}", request.peer.address, request.peer.tls, request.peer.certified)});
    } else if (request.target == "/empty") {
      reply({.status = 204, .body = "unsent"});
    } else if (request.target == "/lines") {
      reply({.headers = {{"x", "a\r\ny: b"}, {"z\r\nw", "c"}, {"content-length", "9"}}});
    } else {
      reply({.headers = request.headers, .body = "<" + request.body + ">"});
    }
  }

  Response refuse(int status, const std::string& detail) override { return {.status = status, .body = detail}; }

  Reply take_held() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return !held_.empty(); });
    Reply reply = std::move(held_.front());
    held_.pop_front();
    return reply;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Reply> held_;
};

class HttpServer : public testing::Test {
 protected:
  std::uint16_t start(const ServerOptions& options = {}) {
    server_.reset();
    server_ = std::make_unique<Server>(options, application_);
    return server_->port();
  }

  // Everything that the server sends before it closes.
  static std::string answer(std::uint16_t port, std::string_view request) {
    const LoopbackSocket socket;
    socket.connect_to(port);
    socket.write(request);
    return socket.read();
  }

  EchoApplication application_;
  std::unique_ptr<Server> server_;
};

TEST_F(HttpServer, AnswersPipelinedRequestsInOrder) {
  const LoopbackSocket socket;
  socket.connect_to(start());
  socket.write(
      "GET /hold HTTP/1.1\r\n\r\nPOST / HTTP/1.1\r\nContent-Length: 1\r\n\r\na\r\n"
      "GET / HTTP/1.1\r\nX-Name: Value\r\nConnection: close\r\n\r\n");
  application_.take_held()({.status = 201, .body = "<held>"});
  EXPECT_THAT(socket.read(">"), testing::MatchesRegex("HTTP/1.1 201 Created\r\ndate: .* GMT\r\n.*\r\n\r\n<held>"));
  EXPECT_THAT(socket.read(">"), EndsWith("\r\n\r\n<a>"));
  EXPECT_THAT(socket.read(), EndsWith("x-name: Value\r\ncontent-length: 2\r\nconnection: close\r\n\r\n<>"));
}

TEST_F(HttpServer, FramesEachKindOfResponse) {
  const auto port = start();
  EXPECT_THAT(answer(port, "HEAD / HTTP/1.0\r\n\r\n"), EndsWith("content-length: 2\r\nconnection: close\r\n\r\n"));
  EXPECT_THAT(answer(port, "GET /empty HTTP/1.0\r\n\r\n"), EndsWith("GMT\r\nconnection: close\r\n\r\n"));
  EXPECT_THAT(answer(port, "GET /lines HTTP/1.0\r\n\r\n"), HasSubstr("GMT\r\nx: a  y: b\r\ncontent-length: 0\r\n"));
  EXPECT_THAT(answer(port, "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET / HTTP/1.0\r\n\r\n"),
              HasSubstr("connection: keep-alive\r\n\r\n<>HTTP/1.1 200"));
}

TEST_F(HttpServer, ReadsAChunkedBodyThatTricklesIn) {
  const LoopbackSocket socket;
  socket.connect_to(start());
  for (const std::string trailer : {"", "Late: 1\r\n"}) {
    for (const char byte :
         "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1;x=y\r\nc\r\n0\r\n" + trailer + "\r\n") {
      socket.write({&byte, 1});
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    EXPECT_THAT(socket.read(">"), testing::AllOf(EndsWith("<abc>"), Not(HasSubstr("late"))));
  }
}

TEST_F(HttpServer, InvitesABodyThatFits) {
  const LoopbackSocket socket;
  socket.connect_to(start());
  socket.write("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 10\r\n\r\n");
  EXPECT_EQ(socket.read("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  socket.write("0123456789");
  EXPECT_THAT(socket.read(">"), EndsWith("<0123456789>"));
}

TEST_F(HttpServer, RefusesWhatItCannotServe) {
  const std::string post = "POST / HTTP/1.1\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n";
  std::string many_headers = post;
  while (many_headers.size() < 66'000) many_headers += "Name: value\r\n";
  const std::pair<std::string, int> cases[] = {
      {"hello\r\n\r\n", 400},
      {post + "No colon\r\n\r\n", 400},
      {post + "Content-Length: -1\r\n\r\n", 400},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400},
      {post + "Transfer-Encoding: gzip\r\n\r\n", 400},
      {chunked + "Content-Length: 5\r\n\r\n0\r\n\r\n", 400},
      {chunked + "\r\nxyz\r\n", 400},
      {chunked + "\r\n1;" + std::string(200'000, 'x'), 400},
      {post + "Expect: 100-continue\r\nContent-Length: 11\r\n\r\n", 413},
      {post + "Content-Length: 9000000\r\n\r\n" + std::string(8'000'000, 'x'), 413},
      {chunked + "\r\n6\r\nabcdef\r\n6\r\nabcdef\r\n", 413},
      {post + "Name: " + std::string(70'000, 'x'), 431},
      {many_headers + "\r\n", 431},
      {"GET /throw HTTP/1.0\r\n\r\n", 500},
      {"GET /drop HTTP/1.0\r\n\r\n", 500},
      {"GET / HTTP/1.0\r\nName: " + std::string(60'000, 'x') + "\r\n\r\n", 200},
  };
  const auto port = start();
  for (const auto& [request, status] : cases) {
    EXPECT_THAT(answer(port, request), StartsWith(fmt::format("HTTP/1.1 {} ", status))) << request.substr(0, 80);
  }
}

TEST_F(HttpServer, TimesOutSlowAndIdleClients) {
  EXPECT_EQ(answer(start({.idle_timeout = 20ms}), ""), "");
  const auto port = start({.request_timeout = 100ms});
  EXPECT_THAT(answer(port, "GET / HT"), StartsWith("HTTP/1.1 408 "));
  EXPECT_THAT(answer(port, "PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\na"), StartsWith("HTTP/1.1 408 "));
}

TEST_F(HttpServer, TurnsAwayConnectionsWhileAllAreBusy) {
  const auto port = start({.max_connections = 1});
  const LoopbackSocket busy;
  busy.connect_to(port);
  busy.write("GET /hold HTTP/1.0\r\n\r\n");
  const Reply reply = application_.take_held();
  EXPECT_EQ(Client(loopback_url(port)).send({.method = "GET"}).status, 503);
  reply({.body = "done"});
  EXPECT_THAT(busy.read(), EndsWith("done"));
}

TEST_F(HttpServer, MakesRoomByClosingTheIdlestConnectionOfAnyThread) {
  const auto port = start({.threads = 2, .max_connections = 3});
  const std::deque<LoopbackSocket> sockets(4);
  const auto exchange = [](const LoopbackSocket& socket) {
    socket.write("GET / HTTP/1.1\r\n\r\n");
    EXPECT_THAT(socket.read(">"), StartsWith("HTTP/1.1 200 "));
  };
  sockets[0].connect_to(port);
  sockets[1].connect_to(port);
  sockets[2].connect_to(port);
  // The third shares the first's thread, so once it has an answer the first is known to be waiting.
  exchange(sockets[2]);
  exchange(sockets[1]);
  sockets[3].connect_to(port);
  exchange(sockets[3]);
  EXPECT_EQ(sockets[0].read(), "");
  for (std::size_t at = 1; at < sockets.size(); ++at) exchange(sockets[at]);
}

TEST_F(HttpServer, AcceptsAgainOnceDescriptorsAreFree) {
#ifdef BERTH_SANITIZED
  GTEST_SKIP() << "the sanitizers need descriptors of their own";
#endif
  const auto port = start();
  const LoopbackSocket socket;
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit none{.rlim_cur = 0, .rlim_max = usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  socket.connect_to(port);
  socket.write("GET / HTTP/1.0\r\n\r\n");
  std::this_thread::sleep_for(100ms);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
  EXPECT_THAT(socket.read(), StartsWith("HTTP/1.1 200 "));
}

TEST_F(HttpServer, SendsEachLateReplyToItsOwnClient) {
  const auto port = start({.threads = 3});
  const std::deque<LoopbackSocket> sockets(12);
  std::vector<Reply> replies;
  for (const auto& socket : sockets) {
    socket.connect_to(port);
    socket.write("GET /hold HTTP/1.0\r\n\r\n");
    replies.push_back(application_.take_held());
  }
  replies.pop_back();
  EXPECT_THAT(sockets.back().read(), StartsWith("HTTP/1.1 500 "));
  for (std::size_t i = 0; i < replies.size(); ++i) replies[i]({.body = fmt::format("<{}>", i)});
  for (std::size_t i = 0; i < replies.size(); ++i) EXPECT_THAT(sockets[i].read(), EndsWith(fmt::format("<{}>", i)));
}

TEST_F(HttpServer, OutlivesAClientThatLeft) {
  const auto port = start();
  {
    const LoopbackSocket socket;
    socket.connect_to(port);
    socket.write("GET /hold HTTP/1.1\r\n\r\n");
  }
  application_.take_held()({.body = std::string(8'000'000, 'x')});
  EXPECT_THAT(answer(port, "GET / HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 200 "));
}

TEST_F(HttpServer, StopsOnceRequestsUnderWayAreAnswered) {
  const auto port = start({.threads = 2});
  const LoopbackSocket idle;
  const LoopbackSocket busy;
  idle.connect_to(port);
  busy.connect_to(port);
  busy.write("GET /hold HTTP/1.1\r\n\r\n");
  const Reply reply = application_.take_held();
  const std::jthread stopper([&] { server_->stop(); });
  EXPECT_EQ(idle.read(), "");
  reply({.body = "done"});
  EXPECT_THAT(busy.read(), EndsWith("done"));
}

TEST_F(HttpServer, AStopAwaitsAReplyPastItsGrace) {
  const LoopbackSocket socket;
  const auto port = start({.request_timeout = 20ms});
  socket.connect_to(port);
  socket.write("GET /hold HTTP/1.1\r\n\r\n");
  const Reply reply = application_.take_held();
  const std::jthread late([&] {
    std::this_thread::sleep_for(100ms);
    reply({.body = "done"});
  });
  server_.reset();
  EXPECT_THAT(socket.read(), EndsWith("done"));
  EXPECT_EQ(start({.port = port}), port);
}

TEST_F(HttpServer, ListensOnIpv6) {
  if (transport_error([&] { start({.host = "[::1]"}); }) != "no error") GTEST_SKIP() << "this machine has no IPv6";
  Client client(fmt::format("http://[::1]:{}", server_->port()));
  EXPECT_EQ(client.send({.method = "GET", .target = "/peer"}).body, "::1 false false");
}

TEST_F(HttpServer, SaysWhyItCannotStart) {
  const TestCertificates files;
  const auto failure = [&](const ServerOptions& options) {
    return transport_error([&] { const Server server(options, application_); });
  };
  EXPECT_THAT(failure({.port = start()}), HasSubstr("choose another port"));
  EXPECT_THAT(failure({.tls_certificate = "absent.pem"}), HasSubstr("absent.pem as a PEM certificate: No such file"));
  EXPECT_THAT(failure({.tls_certificate = files.server.certificate, .tls_key = files.client.key}),
              HasSubstr(files.client.key));
  EXPECT_THAT(failure({.tls_client_ca = files.authority.certificate}), HasSubstr("needs a TLS certificate"));
}

TEST_F(HttpServer, CarriesLargeBodiesWithAndWithoutTls) {
  const TestCertificates files;
  const std::string body(6'000'000, 'x');
  const auto check = [&](Client client) {
    EXPECT_TRUE(client.send({.method = "PUT", .target = "/large", .body = body}).body == "<" + body + ">");
    EXPECT_EQ(client.send({.method = "HEAD"}).body, "");
    EXPECT_EQ(client.send({.method = "PUT", .body = body}).status, 413);
    EXPECT_EQ(client.send({.method = "POST", .body = "a"}).body, "<a>");
  };
  check(Client(loopback_url(start())));
  const auto port = start({.tls_certificate = files.server.certificate, .tls_key = files.server.key});
  check(Client(fmt::format("https://localhost:{}", port), {.ca_file = files.authority.certificate}));
}

TEST_F(HttpServer, CertifiesOnlyClientsThatItsAuthoritySigned) {
  const TestCertificates files;
  const std::string& authority = files.authority.certificate;
  const auto port =
      start({.tls_certificate = files.server.certificate, .tls_key = files.server.key, .tls_client_ca = authority});
  const auto peer = [&](const TestCertificates::Identity& own) {
    Client client(loopback_url(port, "https"), {.ca_file = authority, .certificate = own.certificate, .key = own.key});
    return client.send({.method = "GET", .target = "/peer"}).body;
  };
  EXPECT_EQ(peer(files.client), "127.0.0.1 true true");
  EXPECT_EQ(peer(files.stranger), "127.0.0.1 true false");
  EXPECT_EQ(peer({}), "127.0.0.1 true false");

  ClientOptions in_memory{.ca_pem = read_file(authority),
                          .certificate_pem = read_file(files.client.certificate),
                          .key_pem = read_file(files.client.key)};
  EXPECT_EQ(Client(loopback_url(port, "https"), in_memory).send({.method = "GET", .target = "/peer"}).body,
            "127.0.0.1 true true");
  in_memory.key_pem = read_file(files.stranger.key);
  EXPECT_THROW(Client(loopback_url(port, "https"), in_memory).send({.method = "GET"}), Error);
}

TEST_F(HttpServer, IsTrustedOnlyWithASignedCertificateForItsName) {
  const TestCertificates files;
  const auto failure = [&](const TestCertificates::Identity& shown, const char* host, bool insecure) {
    const auto port = start({.tls_certificate = shown.certificate, .tls_key = shown.key});
    Client client(fmt::format("https://{}:{}", host, port),
                  {.ca_file = files.authority.certificate, .insecure = insecure});
    return transport_error([&] { client.send({.method = "GET"}); });
  };
  EXPECT_THAT(failure(files.client, "localhost", false), HasSubstr("host name 'localhost'"));
  EXPECT_THAT(failure(files.client, "127.0.0.1", false), HasSubstr("host name '127.0.0.1'"));
  EXPECT_THAT(failure(files.stranger, "localhost", false), HasSubstr("self-signed"));
  EXPECT_EQ(failure(files.stranger, "localhost", true), "no error");
}

TEST(IsLoopback, HoldsOnlyForLoopbackAddresses) {
  for (const char* host : {"127.0.0.1", "127.1.2.3", "::1", "[::1]", "localhost"}) EXPECT_TRUE(is_loopback(host));
  for (const char* host : {"0.0.0.0", "::", "192.0.2.1", ""}) EXPECT_FALSE(is_loopback(host)) << host;
}

}  // namespace
}  // namespace berth::http
