// `berth demo`: a first day with no classes, a comparison of layouts with them, and then an example fleet to look at.
#pragma once

#include <string>

#include "service/config/config.h"

namespace berth::cli {

struct DemoOptions {
  std::string listen;
  int nodes = 0;
  bool no_serve = false;
  std::string print;  // One of the first day's files, instead of all else.
};

int demo(const DemoOptions& options);
// Sends the dense fleet and its history to the berth at `url`, and returns the number of samples.
std::int64_t load_dense_fleet(const std::string& url);
void print_first_day(Config config);
void print_example_layouts();

}  // namespace berth::cli
