// `berth demo`: a first day with no classes, a comparison of layouts with them, and then an example fleet to look at.
#pragma once

#include <string>

#include "service/config/config.h"

namespace berth::cli {

struct DemoOptions {
  std::string listen;
  int nodes = 120;
  bool no_serve = false;
  std::string print;  // One of the first day's files, instead of all else.
};

int demo(const DemoOptions& options);
void print_first_day(Config config);
void print_example_layouts();

}  // namespace berth::cli
