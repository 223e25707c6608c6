// `berth demo`: a comparison of layouts, and then an example fleet to look at.
#pragma once

#include <string>

namespace berth::cli {

struct DemoOptions {
  std::string listen;
  int nodes = 120;
  bool no_serve = false;
};

int demo(const DemoOptions& options);
void print_example_layouts();

}  // namespace berth::cli
