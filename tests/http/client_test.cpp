#include "http/client.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "tests/http/loopback.h"

namespace berth::http {
namespace {

// Each test plays the server by hand.
class HttpClient : public testing::Test {
 protected:
  static constexpr std::string_view kEndOfHead = "\r\n\r\n";
  static constexpr std::string_view kOk = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

  HttpClient() { listener_.start_listening(); }

  // Takes a connection, answers a request with each of `responses`, and hangs up. Returns the requests.
  std::string play(std::initializer_list<std::string_view> responses) {
    const LoopbackSocket socket = listener_.accept_one();
    std::string requests;
    for (const auto response : responses) {
      requests += socket.read(kEndOfHead);
      socket.write(response);
    }
    return requests;
  }

  LoopbackSocket listener_;
  std::uint16_t port_ = listener_.bind_any_port();
  Client client_{loopback_url(port_) + "/prefix/"};
};

TEST_F(HttpClient, WritesThePrefixAndHeadersOnOneLineEach) {
  const std::jthread server([&] {
    EXPECT_EQ(play({kOk}), fmt::format("GET /prefix/a?b HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nx: 1  2\r\n\r\n", port_));
  });
  EXPECT_EQ(client_.send({.method = "GET", .target = "/a?b", .headers = {{"x", "1\r\n2"}}}).body, "ok");
  EXPECT_THROW(client_.send({.method = "GET", .target = "/a b"}), Error);
}

TEST_F(HttpClient, ReadsEachFramingOnOneConnection) {
  const std::jthread server([&] {
    play({"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\nX-Name: Value\r\n\r\n",
          "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n",
          "HTTP/1.0 200 OK\r\n\r\nto the end"});
  });
  EXPECT_EQ(client_.send({.method = "GET"}).headers, (Headers{{"x-name", "Value"}}));
  EXPECT_EQ(client_.send({.method = "GET"}).body, "abc");
  EXPECT_EQ(client_.send({.method = "GET"}).body, "to the end");
}

TEST_F(HttpClient, ReconnectsAfterAnIdleClose) {
  for (int i = 0; i < 2; ++i) {
    const std::jthread server([&] { play({kOk}); });
    EXPECT_EQ(client_.send({.method = "POST"}).body, "ok");
  }
}

TEST_F(HttpClient, RepeatsOnlyIdempotentRequests) {
  const std::jthread server([&] {
    play({kOk, ""});
    play({kOk, ""});
    EXPECT_EQ(play({""}), "");  // libcurl connects again before it is told not to send.
    EXPECT_THAT(play({kOk}), testing::StartsWith("DELETE"));
  });
  EXPECT_EQ(client_.send({.method = "GET"}).body, "ok");
  EXPECT_EQ(client_.send({.method = "GET"}).body, "ok");
  EXPECT_THAT(transport_error([&] { client_.send({.method = "POST"}); }), testing::HasSubstr("closed the connection"));
  EXPECT_EQ(client_.send({.method = "DELETE"}).body, "ok");
}

TEST_F(HttpClient, RefusesBrokenResponses) {
  for (const auto response : {kOk.substr(0, kOk.size() - 1), std::string_view("this is not HTTP\r\n\r\n")}) {
    const std::jthread server([&] { play({response}); });
    EXPECT_THROW(client_.send({.method = "GET"}), Error);
  }
}

TEST_F(HttpClient, SaysWhyNoResponseCame) {
  Client impatient(loopback_url(port_), {.timeout = std::chrono::milliseconds(30)});
  EXPECT_THAT(transport_error([&] { impatient.send({.method = "GET"}); }), testing::HasSubstr("timed out"));
  const LoopbackSocket deaf;
  Client refused(loopback_url(deaf.bind_any_port()));
  EXPECT_THAT(transport_error([&] { refused.send({.method = "GET"}); }), testing::HasSubstr("refused"));
}

TEST_F(HttpClient, StreamsABodyUntilItIsStopped) {
  const std::jthread server([&] {
    const LoopbackSocket socket = listener_.accept_one();
    EXPECT_THAT(socket.read(kEndOfHead), testing::StartsWith("GET"));
    socket.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n");
    EXPECT_EQ(socket.read(kEndOfHead), "");
  });
  std::stop_source stop;
  Client client(loopback_url(port_), {.stop = stop.get_token()});
  std::string taken;
  const auto take = [&](std::string_view piece) {
    taken += piece;
    stop.request_stop();
  };
  EXPECT_THAT(transport_error([&] { client.stream({.method = "GET"}, take); }), testing::HasSubstr("stopped"));
  EXPECT_EQ(taken, "a");
}

TEST_F(HttpClient, NamesTheHostInItsTlsGreeting) {
  const std::jthread server(
      [&] { EXPECT_THAT(listener_.accept_one().read("localhost"), testing::EndsWith("localhost")); });
  EXPECT_THROW(Client(fmt::format("https://localhost:{}", port_), {.insecure = true}).send({.method = "GET"}), Error);
}

TEST_F(HttpClient, RefusesBadUrls) {
  for (const char* url : {"", "host:80", "ftp://host", "http://", "http://host:0", "http://host:x", "http://[::1",
                          "http://user:word@host", "http://host/a b", "http://host?a"}) {
    EXPECT_THROW(Client{url}, Error) << url;
  }
}

}  // namespace
}  // namespace berth::http
