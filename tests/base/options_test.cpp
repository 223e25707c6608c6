#include "base/options.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace berth {
namespace {

Options option_set_to(const char* value) { return Options({{"p.key", value, "berth.conf:7"}}, "p."); }

TEST(Options, ReadsValuesAsPeopleTypeThem) {
  EXPECT_EQ(option_set_to("1,5  # a comment").number("key", {}), 1.5);
  EXPECT_EQ(option_set_to("0,125").number("key", {}), 0.125);
  EXPECT_EQ(option_set_to("1e3").integer("key", {}), 1000);
  EXPECT_EQ(option_set_to("1").number("other", {.fallback = 0, .min = 1}), 0);
  EXPECT_TRUE(option_set_to("On").flag("key", false));
  EXPECT_EQ(option_set_to("PACK").choice("key", {"spread", "pack"}), "pack");
  EXPECT_EQ(Options().choice("key", {"spread", "pack"}), "spread");
  EXPECT_EQ(option_set_to("a#b #c").text("key"), "a#b");
  EXPECT_EQ(option_set_to("a#b #c").secret("key"), "a#b #c");
  EXPECT_EQ(option_set_to("a, b ; note\nc").list("key"), (std::vector<std::string>{"a", "b", "c"}));
  EXPECT_EQ(Options({{"key", "first", ""}, {"key", "last", ""}}).text("key"), "last");
  for (const char* list : {"1, 1.05, 1.5", "1,1.05,1.5", "1 1,05 1,5", "1, 1,05, 1,5", "1; 1,05; 1,5"}) {
    EXPECT_EQ(option_set_to(list).numbers("key"), (std::vector<double>{1, 1.05, 1.5})) << list;
  }
}

TEST(Options, RefusalsNameTheLineAndTheKey) {
  using Read = void (*)(Options&);
  const Read number = [](Options& options) { options.number("key", {.min = 1, .max = 9}); };
  const struct {
    const char* value;
    Read read;
    std::string why;
  } cases[] = {
      {"", number, "p.key: '' is not a number; write it like 1500 or 1.5"},
      {"1,500", number, "p.key: '1,500' is not a number; write it like 1500 or 1.5"},
      {"0.5", number, "p.key: 0.5 is below the minimum, 1"},
      {"10", number, "p.key: 10 is above the maximum, 9"},
      {"2.5", [](Options& options) { options.integer("key", {}); }, "p.key: 2.5 is not a whole number"},
      {"1, x", [](Options& options) { options.numbers("key"); }, "p.key: 'x' is not a number"},
      {"maybe", [](Options& options) { options.flag("key", true); }, "p.key: 'maybe' is neither true nor false"},
      {"pak", [](Options& options) { options.choice("key", {"spread", "pack"}); },
       "p.key: 'pak' is not one of spread, pack; did you mean 'pack'?"},
      {"1", [](Options& options) { options.text("keys"); }, "unknown option 'p.key'; did you mean 'p.keys'?"},
  };
  for (const auto& c : cases) {
    Options options = option_set_to(c.value);
    try {
      c.read(options);
      options.reject_unknown();
      ADD_FAILURE() << "accepted " << c.value;
    } catch (const Error& error) {
      EXPECT_EQ(error.what(), "berth.conf:7: " + c.why);
    }
  }
}

}  // namespace
}  // namespace berth
