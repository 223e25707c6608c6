#include "base/uuid.h"

#include <array>
#include <random>

#include "base/clock.h"

namespace berth {
namespace {

constexpr std::uint64_t kVersionBits = 0xF000;

constexpr bool is_dash_position(std::size_t at) { return at == 8 || at == 13 || at == 18 || at == 23; }

constexpr std::string_view kUuidDigits = "0123456789abcdef";
constexpr std::uint8_t kNotHex = 0xFF;

// A table, because branches on random digits are mispredicted.
constexpr auto kUuidDigitValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(kNotHex);
  for (std::uint8_t value = 0; value < 16; ++value) {
    values[kUuidDigits[value]] = values["0123456789ABCDEF"[value]] = value;
  }
  return values;
}();

std::uint64_t random_bits() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device(), device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator();
}

std::uint64_t random_low_half() { return (random_bits() >> 2U) | (std::uint64_t{1} << 63U); }

}  // namespace

std::optional<Uuid> Uuid::parse(std::string_view text) {
  const bool dashed = text.size() == kTextLength;
  if (!dashed && text.size() != 32) return std::nullopt;
  Uuid uuid;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (dashed && is_dash_position(at)) {
      if (text[at] != '-') return std::nullopt;
      continue;
    }
    const std::uint8_t digit = kUuidDigitValues[static_cast<unsigned char>(text[at])];
    if (digit == kNotHex) return std::nullopt;
    uuid.high = (uuid.high << 4U) | (uuid.low >> 60U);
    uuid.low = (uuid.low << 4U) | digit;
  }
  return uuid;
}

Uuid Uuid::random() { return {(random_bits() & ~kVersionBits) | 0x4000U, random_low_half()}; }

Uuid Uuid::ordered() {
  const auto micros = static_cast<std::uint64_t>(unreversed_unix_time() * 1e6);
  // RFC 9562, section 6.2, method 3: the twelve bits after the version hold the fraction of the millisecond.
  return {((micros / 1000) << 16U) | 0x7000U | (micros % 1000 * 4096 / 1000), random_low_half()};
}

std::string Uuid::text() const {
  std::string result;
  append_to(result);
  return result;
}

void Uuid::append_to(std::string& out) const {
  std::array<char, kTextLength> text{};
  unsigned digit = 0;
#pragma GCC unroll 36
  for (std::size_t at = 0; at < kTextLength; ++at) {
    if (is_dash_position(at)) {
      text[at] = '-';
      continue;
    }
    text[at] = kUuidDigits[((digit < 16 ? high : low) >> (60 - (4 * (digit % 16)))) & 0xFU];
    ++digit;
  }
  out.append(text.data(), text.size());
}

}  // namespace berth
