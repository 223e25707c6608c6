// What libFuzzer calls. One program holds every target, and BERTH_FUZZ names the one to run.
#include <array>
#include <cstdint>
#include <map>
#include <random>

#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

Target chosen_target() {
  const std::map<std::string_view, Target> targets{{"ini", ini},       {"csv", csv},          {"query", query},
                                                   {"policy", policy}, {"model", model},      {"quantity", quantity},
                                                   {"others", others}, {"workbook", workbook}};
  const char* name = std::getenv("BERTH_FUZZ");
  require(name != nullptr && targets.contains(name), "BERTH_FUZZ names a target");
  return targets.at(name);
}

// Changing bytes seldom makes a number that is both well formed and extreme.
std::string with_an_extreme_number(std::string text, std::minstd_rand& random) {
  constexpr std::array kExtremes{"0",          "-1",
                                 "0.5",        "1e-20",
                                 "1e18",       "-1e19",
                                 "9e29",       "-9e29",
                                 "1e39",       "1e308",
                                 "5e-324",     "1e999",
                                 "65535",      "4096",
                                 "1,000",      "2147483648",
                                 "4294967296", "9223372036854775807",
                                 "1",          "2",
                                 "1.000",      "-9223372036854775808"};
  const auto start = text.find_first_of("0123456789", random() % (text.size() + 1));
  if (start == std::string::npos) return text;
  return text.replace(start, text.find_first_not_of("0123456789.", start) - start,
                      kExtremes.at(random() % kExtremes.size()));
}

}  // namespace
}  // namespace berth::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = berth::fuzz::chosen_target();
  berth::fuzz::unless_refused([&] {
    target({reinterpret_cast<const char*>(data), size});
    return true;
  });
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 4 != 0) return LLVMFuzzerMutate(data, size, room);
  char* const text = reinterpret_cast<char*>(data);
  return berth::fuzz::with_an_extreme_number({text, size}, random).copy(text, room);
}
