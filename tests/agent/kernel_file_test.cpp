#include "agent/host/kernel_file.h"

#include <gtest/gtest.h>

namespace berth::agent {
namespace {

TEST(KernelFile, ExpandsAListOfCpusWithinABound) {
  EXPECT_EQ(cpu_list("0-2,8\n"), (std::vector{0, 1, 2, 8}));
  EXPECT_EQ(cpu_list("0-65535").size(), 65536);
  for (const char* text : {"", "3-1", "0-65536", "0-65535,8"}) EXPECT_TRUE(cpu_list(text).empty()) << text;
}

}  // namespace
}  // namespace berth::agent
