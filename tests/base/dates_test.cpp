#include "base/dates.h"

#include <gtest/gtest.h>

namespace berth {
namespace {

TEST(Dates, ReadsIsoTimes) {
  const std::pair<const char*, double> cases[] = {
      {"1970-01-02", 86400},
      {"1970-1-2", 86400},
      {"1970-01-01 01:02", 3720},
      {"1970-01-01T02:00:01.5+01:30", 1801.5},
      {"1970-01-01T02:00:00+0130", 1800},
      {"1970-01-01 02:00:00 +02", 0},
      {"1970-01-01T00:00-00:30", 1800},
      {"1970-01-01T00:00:09z", 9},
      {"1970-01-01 00:00:09 UTC", 9},
      {"1970-01-01T00:00:00.250000000Z", 0.25},
      {"2999-01-01T00:00:00.000000Z", 32'472'144'000},
  };
  for (const auto& [text, seconds] : cases) EXPECT_EQ(parse_iso_time(text), seconds) << text;
  for (const char* text : {"", "12.5", "1970-13-01", "1970-01-01 noon", "1970-01-01:", "1970-01-01+-100", "1970-01-01$",
                           "1970-01-01T25:00", "1970-01-01T00:61"}) {
    EXPECT_EQ(parse_iso_time(text), std::nullopt) << text;
  }
}

TEST(Dates, WritesHttpDates) {
  EXPECT_EQ(http_date(0), "Thu, 01 Jan 1970 00:00:00 GMT");
  EXPECT_EQ(http_date(86400 + 3723), "Fri, 02 Jan 1970 01:02:03 GMT");
}

TEST(IsoTime, AColonMakesLeadingZerosOptional) {
  EXPECT_EQ(parse_iso_time("1970-1-1 1:2:3"), 3723);
  EXPECT_EQ(parse_iso_time("1970-01-01 3:0  +2:00"), 3600);
  for (const char* text : {"1970-01-01T123", "1970-01-01T12345", "1970-01-01T12:530", "1970-01-01T12:00+530"})
    EXPECT_EQ(parse_iso_time(text), std::nullopt) << text;
}

TEST(IsoTime, WhatWouldOverflowIsNoTime) {
  EXPECT_EQ(parse_iso_time("2024-05-30T12:00:00-1+02:00"), std::nullopt);
  EXPECT_EQ(parse_iso_time("2024-05-30T12:00:999999999999"), std::nullopt);
  EXPECT_EQ(parse_iso_time("202405301200999999999999 1234567"), std::nullopt);
  EXPECT_EQ(parse_iso_time("65+35-05-\0205312:"), std::nullopt);
  EXPECT_EQ(parse_iso_time("2024-05-30T12:00+99:00"), std::nullopt);
  EXPECT_EQ(parse_iso_time("2024-05-30T12:00:00." + std::string(1'000'000, '1')), std::nullopt);
}

}  // namespace
}  // namespace berth
