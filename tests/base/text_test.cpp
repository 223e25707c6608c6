#include "base/text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"

namespace berth {
namespace {

TEST(Text, TrimsSplitsAndJoins) {
  EXPECT_EQ(trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(join(split_list(" a, b\n,,c d ,"), "|"), "a|b|c d");
  EXPECT_EQ(split(",a,", ','), (std::vector<std::string_view>{"", "a", ""}));
  EXPECT_EQ(lower("AÉz") + upper("aéZ"), "aÉzAéZ");
  EXPECT_TRUE(equal_ignoring_case("Vcpu", "VCPU"));
  EXPECT_FALSE(equal_ignoring_case("VCPU", "VCPUS"));
}

TEST(Text, ParsesTheWholeTextOrNothing) {
  EXPECT_EQ(parse_integer("+12"), 12);
  EXPECT_EQ(parse_number("-1.5e2"), -150);
  EXPECT_EQ(parse_boolean("Yes"), true);
  EXPECT_EQ(parse_boolean("OFF"), false);
  EXPECT_FALSE(parse_boolean("2"));
  for (const char* text : {"", "+", "+-1", "1.0", " 1", "9223372036854775808"}) {
    EXPECT_FALSE(parse_integer(text)) << text;
  }
  for (const char* text : {"", "nan", "inf", "1e999", "1.5x", "0x10"}) EXPECT_FALSE(parse_number(text)) << text;
}

TEST(Text, KnowsWellFormedUtf8) {
  EXPECT_TRUE(is_utf8("aé€😀"));
  // A stray tail, a cut character, two overlong forms, a surrogate, and one past U+10FFFF.
  for (const char* text : {"\x80", "\xe2\x82", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_FALSE(is_utf8(text)) << quote(text);
  }
}

TEST(Text, QuotesSafelyAndSuggestsTheNearestName) {
  EXPECT_EQ(quote("é\n\xff"), "'é\\x0a\\xff'");
  EXPECT_EQ(quote(std::string(500, 'x')), "'" + std::string(99, 'x') + "...'");
  EXPECT_EQ(suggestion("ZOEN", split_list("traits, zone, affinity")), "; did you mean 'zone'?");
  EXPECT_EQ(suggestion("zone", {}), "");
}

TEST(Text, ReadsAFileOrNamesIt) {
  EXPECT_THAT(read_file(BERTH_SOURCE_DIR "/base/text.h"), testing::HasSubstr("read_file"));
  for (const std::string path : {BERTH_SOURCE_DIR "/core/absent", BERTH_SOURCE_DIR "/core"}) {
    EXPECT_THAT([&] { read_file(path); }, testing::ThrowsMessage<Error>(testing::HasSubstr(path)));
  }
}

}  // namespace
}  // namespace berth
