#include "base/uuid.h"

#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/string_generator.hpp>

#include "base/clock.h"

namespace berth {
namespace {

Uuid from_library(const boost::uuids::uuid& uuid) {
  return {boost::endian::load_big_u64(uuid.begin()), boost::endian::load_big_u64(uuid.begin() + 8)};
}

}  // namespace

std::optional<Uuid> Uuid::parse(std::string_view text) {
  if (text.size() != kTextLength && text.size() != 32) return std::nullopt;
  try {
    return from_library(boost::uuids::string_generator()(text.begin(), text.end()));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

Uuid Uuid::random() {
  thread_local boost::uuids::random_generator_mt19937 generator;
  return from_library(generator());
}

Uuid Uuid::ordered() {
  const auto micros = static_cast<std::uint64_t>(unreversed_unix_time() * 1e6);
  // RFC 9562, section 6.2, method 3: the twelve bits after the version hold the fraction of the millisecond.
  return {((micros / 1000) << 16U) | 0x7000U | (micros % 1000 * 4096 / 1000), random().low};
}

std::string Uuid::text() const {
  std::string result;
  append_to(result);
  return result;
}

// A list of candidates is mostly UUIDs, and the library would make it slower (bench/plumbing.cpp).
void Uuid::append_to(std::string& out) const {
  std::array<char, kTextLength> text{};
  unsigned digit = 0;
#pragma GCC unroll 36
  for (std::size_t at = 0; at < kTextLength; ++at) {
    if (at == 8 || at == 13 || at == 18 || at == 23) {
      text[at] = '-';
      continue;
    }
    text[at] = "0123456789abcdef"[((digit < 16 ? high : low) >> (60 - (4 * (digit % 16)))) & 0xFU];
    ++digit;
  }
  out.append(text.data(), text.size());
}

}  // namespace berth
