// Pieces of the HTML report.
#pragma once

#include <string>
#include <string_view>

#include "sim/report.h"

namespace berth::sim {

// Control characters and stray bytes become '?', so that a name cannot steer a terminal.
std::string printable(std::string_view text);
std::string html_text(std::string_view text);
// An inline SVG with its caption and legend.
std::string as_figure(const Plot& plot);

}  // namespace berth::sim
