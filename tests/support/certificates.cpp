#include "tests/support/certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>

namespace berth {
namespace {

struct IssuedCertificate {
  std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  std::unique_ptr<X509, decltype(&X509_free)> certificate{X509_new(), X509_free};
};

void require_certificate_step(bool done) {
  if (!done) throw std::runtime_error("cannot make the test certificates");
}

// With no `issuer`, it signs itself.
IssuedCertificate issue_certificate(const char* name, int extension_id, const char* extension_value,
                                    const IssuedCertificate* issuer) {
  constexpr long kDaySeconds = 86'400;
  IssuedCertificate issued;
  const IssuedCertificate& signer = issuer != nullptr ? *issuer : issued;
  X509* certificate = issued.certificate.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), name[0]);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -kDaySeconds);
  X509_gmtime_adj(X509_getm_notAfter(certificate), kDaySeconds);
  X509_set_pubkey(certificate, issued.key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));
  X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, extension_id, extension_value);
  X509_add_ext(certificate, extension, -1);
  X509_EXTENSION_free(extension);
  require_certificate_step(X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0);
  return issued;
}

TestCertificates::Identity save_certificate(const IssuedCertificate& issued, const std::string& stem) {
  using File = std::unique_ptr<BIO, decltype(&BIO_free)>;
  TestCertificates::Identity files{.certificate = stem + ".pem", .key = stem + ".key"};
  const File certificate(BIO_new_file(files.certificate.c_str(), "w"), BIO_free);
  const File key(BIO_new_file(files.key.c_str(), "w"), BIO_free);
  require_certificate_step(PEM_write_bio_X509(certificate.get(), issued.certificate.get()) == 1);
  require_certificate_step(
      PEM_write_bio_PrivateKey(key.get(), issued.key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
  return files;
}

}  // namespace

TestCertificates::TestCertificates() : folder_(std::filesystem::temp_directory_path() / "berth-tls-XXXXXX") {
  require_certificate_step(mkdtemp(folder_.data()) != nullptr);
  const auto root = issue_certificate("authority", NID_basic_constraints, "critical,CA:TRUE", nullptr);
  authority = save_certificate(root, folder_ + "/authority");
  const auto make = [&](const char* name, const char* hosts, const IssuedCertificate* issuer) {
    return save_certificate(issue_certificate(name, NID_subject_alt_name, hosts, issuer), folder_ + "/" + name);
  };
  server = make("server", "DNS:localhost,IP:127.0.0.1", &root);
  client = make("client", "DNS:client.test", &root);
  stranger = make("stranger", "DNS:localhost,IP:127.0.0.1", nullptr);
}

TestCertificates::~TestCertificates() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace berth
