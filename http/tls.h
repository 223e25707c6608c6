// The server's OpenSSL context.
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>
#include <string>
#include <system_error>

#include "base/error.h"

namespace berth::http {

using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

// Takes the first cause from this thread's queue of OpenSSL errors.
inline std::string take_tls_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_GET_LIB(code) == ERR_LIB_SYS) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown TLS error";
}

inline TlsContext make_tls_context(const SSL_METHOD* method) {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) fail(Fault::kUnavailable, "cannot set up TLS: {}", take_tls_error());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  // An encrypted key must fail, not prompt on a terminal that nobody watches.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  return context;
}

// With no `key`, the certificate's file holds it too.
inline void load_identity(SSL_CTX* context, const std::string& certificate, const std::string& key) {
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    invalid("cannot use {} as a PEM certificate: {}", certificate, take_tls_error());
  }
  const std::string& file = key.empty() ? certificate : key;
  if (SSL_CTX_use_PrivateKey_file(context, file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    invalid("cannot use {} as the unencrypted PEM key of {}: {}", file, certificate, take_tls_error());
  }
}

inline void load_authorities(SSL_CTX* context, const std::string& file) {
  if (SSL_CTX_load_verify_locations(context, file.c_str(), nullptr) != 1) {
    invalid("cannot use {} as a PEM certificate authority: {}", file, take_tls_error());
  }
}

}  // namespace berth::http
