#include "base/digest.h"

#include <fmt/ranges.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>

#include "base/error.h"

namespace berth {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string hex(const Digest& bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

}  // namespace

std::string sha256_hex(std::string_view text) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return hex(digest);
}

std::string hmac_sha256_hex(std::string_view key, std::string_view text) {
  Digest digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const unsigned char*>(text.data()),
       text.size(), digest.data(), nullptr);
  return hex(digest);
}

std::string new_secret() {
  Digest bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) fail(Fault::kUnavailable, "the system gave no random bytes");
  return hex(bytes);
}

}  // namespace berth
