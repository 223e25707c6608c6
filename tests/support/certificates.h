// Throw-away TLS certificates, made when a test runs so that no key is committed and none expires.
#pragma once

#include <string>

namespace berth {

// PEM files in a temporary folder, which goes with this object.
class TestCertificates {
 public:
  struct Identity {
    std::string certificate;
    std::string key;
  };

  TestCertificates();
  ~TestCertificates();
  TestCertificates(const TestCertificates&) = delete;
  TestCertificates& operator=(const TestCertificates&) = delete;

  Identity authority;
  Identity server;    // Signed by the authority, for localhost and 127.0.0.1.
  Identity client;    // Signed by the authority, for client.test.
  Identity stranger;  // Signed by itself, for localhost and 127.0.0.1.

 private:
  std::string folder_;
};

}  // namespace berth
