#include "db/change_codec.h"

#include <gtest/gtest.h>

#include <cstring>
#include <set>

#include "base/error.h"
#include "tests/db/sample_changes.h"

namespace berth {
namespace {

std::string encoded(const std::vector<Change>& changes) {
  std::string bytes;
  encode_changes(changes, bytes);
  return bytes;
}

std::string small_sample() {
  auto changes = every_kind_of_change();
  std::erase_if(changes, [](const Change& change) { return encoded({change}).size() > 1000; });
  return encoded(changes);
}

TEST(ChangeCodec, TheSampleHasEveryKind) {
  std::set<std::size_t> kinds;
  for (const auto& change : decode_changes(encoded(every_kind_of_change()))) kinds.insert(change.index());
  EXPECT_EQ(kinds.size(), std::variant_size_v<Change>);
}

// If this fails, files already written cannot be read: add a version instead.
TEST(ChangeCodec, VersionThreeNeverChanges) {
  const auto bytes = encoded(every_kind_of_change());
  std::uint64_t checksum = 0;
  std::memcpy(&checksum, &bytes[bytes.size() - kChecksumBytes], kChecksumBytes);
  EXPECT_EQ(checksum, 14828414095004890586U);
}

TEST(ChangeCodec, RefusesAnyDamagedOrMissingByte) {
  const auto bytes = small_sample();
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    auto damaged = bytes;
    damaged[at] ^= 0x10;
    EXPECT_THROW(decode_changes(damaged), Error) << at;
    EXPECT_THROW(decode_changes(bytes.substr(0, at)), Error) << at;
  }
}

TEST(ChangeCodec, SurvivesNonsenseWithAGoodChecksum) {
  const auto bytes = small_sample();
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size() - kChecksumBytes; ++at) {
    for (const char value : {'\0', '\x7f', '\xff'}) {
      auto damaged = bytes.substr(0, bytes.size() - kChecksumBytes);
      damaged[at] = value;
      append_checksum(damaged);
      try {
        decode_changes(damaged);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace berth
