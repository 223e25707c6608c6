#include "http/client_tls.h"

#include <vector>

namespace berth::http {
namespace {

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

}  // namespace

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

}  // namespace berth::http
