#include "service/telemetry/wire.h"

#include <cstring>

namespace berth {
namespace {

// Numbers are in the machine's own order, so this also turns away a replica with the other one.
constexpr std::uint32_t kSampleWireVersion = 1;

template <typename Value>
void put_raw(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename Value>
bool take_raw(std::string_view& bytes, Value& value) {
  if (bytes.size() < sizeof value) return false;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return true;
}

// `usual` is the name that stood at this place in the sample before, which saves looking it up.
bool take_metric(std::string_view& bytes, const Symbol& usual, std::pair<Symbol, float>& metric) {
  std::uint8_t length = 0;
  if (!take_raw(bytes, metric.second) || !take_raw(bytes, length) || bytes.size() < length) return false;
  const std::string_view name = bytes.substr(0, length);
  metric.first = usual.text() == name ? usual : Symbol(name);
  bytes.remove_prefix(length);
  return true;
}

}  // namespace

std::string encode_samples(std::span<const Sample> samples) {
  std::string bytes;
  put_raw(bytes, kSampleWireVersion);
  for (const Sample& sample : samples) {
    put_raw(bytes, sample.subject.kind);
    put_raw(bytes, sample.subject.uuid);
    put_raw(bytes, sample.time);
    put_raw(bytes, static_cast<std::uint8_t>(sample.metrics.size()));
    for (const auto& [name, value] : sample.metrics) {
      put_raw(bytes, value);
      put_raw(bytes, static_cast<std::uint8_t>(name.text().size()));
      bytes += name.text();
    }
  }
  return bytes;
}

std::vector<Sample> decode_samples(std::string_view bytes) {
  std::vector<Sample> samples;
  if (std::uint32_t version = 0; !take_raw(bytes, version) || version != kSampleWireVersion) return {};
  const Symbol none;
  while (!bytes.empty()) {
    Sample sample;
    std::uint8_t count = 0;
    if (!take_raw(bytes, sample.subject.kind) || !take_raw(bytes, sample.subject.uuid) ||
        !take_raw(bytes, sample.time) || !take_raw(bytes, count)) {
      return {};
    }
    for (std::size_t at = 0; at < count; ++at) {
      const bool has_usual = !samples.empty() && at < samples.back().metrics.size();
      if (!take_metric(bytes, has_usual ? samples.back().metrics[at].first : none, sample.metrics.emplace_back()))
        return {};
    }
    samples.push_back(std::move(sample));
  }
  return samples;
}

}  // namespace berth
