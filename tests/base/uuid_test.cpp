#include "base/uuid.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace berth {
namespace {

TEST(Uuid, ReadsEitherCaseWithOrWithoutDashes) {
  const Uuid uuid{0x0123456789abcdef, 0xfedcba9876543210};
  EXPECT_EQ(uuid.text(), "01234567-89ab-cdef-fedc-ba9876543210");
  EXPECT_EQ(Uuid::parse(uuid.text()), uuid);
  EXPECT_EQ(Uuid::parse("0123456789ABCDEFFEDCBA9876543210"), uuid);
}

TEST(Uuid, RefusesAnythingElse) {
  for (const char* text : {"", "01234567-89ab-cdef-fedc-ba987654321", "01234567-89ab-cdef-fedc-ba987654321g",
                           "0123456-789ab-cdef-fedc-ba9876543210", "01234567-89ab-cdef-fedc-ba987654"}) {
    EXPECT_FALSE(Uuid::parse(text)) << text;
  }
}

TEST(Uuid, CarriesItsVersionAndSortsAsItsText) {
  for (int round = 0; round < 50; ++round) {
    const Uuid a = Uuid::random();
    const Uuid b = Uuid::ordered();
    EXPECT_THAT(a.text(), testing::MatchesRegex(".{14}4.{4}[89ab].{16}"));
    EXPECT_THAT(b.text(), testing::MatchesRegex(".{14}7.{4}[89ab].{16}"));
    EXPECT_EQ(a < b, a.text() < b.text());
  }
}

}  // namespace
}  // namespace berth
