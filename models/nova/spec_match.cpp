#include "models/nova/spec_match.h"

#include <algorithm>
#include <array>
#include <compare>

#include "base/text.h"

namespace berth {
namespace {

// Which outcomes of comparing the value with the operand pass.
struct SpecComparison {
  std::string_view name;
  bool below;
  bool equal;
  bool above;
};

constexpr std::array<SpecComparison, 11> kSpecComparisons{{
    {"=", false, true, true},  // It does mean "at least".
    {"==", false, true, false},
    {"!=", true, false, true},
    {">=", false, true, true},
    {"<=", true, true, false},
    {"s==", false, true, false},
    {"s!=", true, false, true},
    {"s>", false, false, true},
    {"s>=", false, true, true},
    {"s<", true, false, false},
    {"s<=", true, true, false},
}};

std::partial_ordering order_as_numbers(std::string_view value, std::string_view operand) {
  const auto left = parse_number(value);
  const auto right = parse_number(operand);
  return left && right ? *left <=> *right : std::partial_ordering::unordered;
}

}  // namespace

SpecMatch::SpecMatch(std::string_view requirement)
    : requirement_(requirement), words_(split_list(requirement, " \t\n")) {}

bool SpecMatch::accepts(std::string_view value) const {
  if (words_.empty()) return value == requirement_;
  const std::string_view name = words_.front();
  const auto operands = std::span(words_).subspan(1);
  const auto occurs = [&](const std::string& word) { return value.find(word) != std::string_view::npos; };
  if (name == "<in>") return !operands.empty() && occurs(operands.front());
  if (name == "<all-in>") return !operands.empty() && std::ranges::all_of(operands, occurs);
  if (name == "<or>") {
    for (std::size_t at = 0; at < operands.size(); at += 2) {
      if (operands[at] == value) return true;
    }
    return false;
  }
  const auto* comparison = std::ranges::find(kSpecComparisons, name, &SpecComparison::name);
  if (comparison == kSpecComparisons.end()) return value == requirement_;
  if (operands.empty()) return false;
  const std::string_view operand = operands.front();
  const std::partial_ordering order = name.starts_with('s') ? value <=> operand : order_as_numbers(value, operand);
  return (std::is_lt(order) && comparison->below) || (std::is_eq(order) && comparison->equal) ||
         (std::is_gt(order) && comparison->above);
}

}  // namespace berth
