// Kubernetes's quantities, against a second reading in floating point.
#include "service/kubernetes/quantity.h"

#include <cmath>
#include <map>

#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

bool has_only(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

std::optional<long double> rough_quantity(std::string_view text) {
  static const std::map<std::string_view, long double> factors{
      {"", 1},        {"n", 1e-9L},   {"u", 1e-6L},   {"m", 1e-3L},  {"k", 1e3L},    {"M", 1e6L},
      {"G", 1e9L},    {"T", 1e12L},   {"P", 1e15L},   {"E", 1e18L},  {"Ki", 0x1p10}, {"Mi", 0x1p20},
      {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}};
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.")));
  if (digits.empty() || digits == "." || digits.find('.') != digits.rfind('.')) return std::nullopt;
  std::string_view suffix = text.substr(digits.size());
  if (factors.contains(suffix)) return std::strtold(digits.c_str(), nullptr) * factors.at(suffix);
  if (!has_only(suffix.substr(0, 1), "eE")) return std::nullopt;
  suffix.remove_prefix(has_only(suffix.substr(1, 1), "+-") ? 2 : 1);
  if (!has_only(suffix, "0123456789")) return std::nullopt;
  return std::strtold(std::string(text).c_str(), nullptr);
}

}  // namespace

void quantity(std::string_view input) {
  constexpr auto kMost = kubernetes::kMaxQuantity;
  const auto units = kubernetes::parse_quantity(input);
  const auto thousandths = kubernetes::parse_quantity(input, 3);
  const auto rough = rough_quantity(input);
  require(units.has_value() == rough.has_value() && thousandths.has_value() == rough.has_value(), "the grammars agree");
  if (!rough) return;
  const long double excess = *units - std::min<long double>(*rough, kMost);
  require(excess > -0.01 && excess < 1.01, "a quantity is its value, rounded up");
  require(*thousandths == kMost || (*thousandths + 999) / 1000 == *units, "thousandths round up to units");
}

}  // namespace berth::fuzz
