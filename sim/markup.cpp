#include "sim/markup.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.h"

namespace berth::sim {
namespace {

// Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for their yellow.
constexpr std::array kColours{"#999999", "#e69f00", "#56b4e9", "#cc79a7", "#d55e00", "#0072b2", "#009e73", "#000000"};
const char* colour_of(std::size_t series) { return kColours[series % kColours.size()]; }

// Maps values to pixels, between round numbers.
class Axis {
 public:
  Axis(const Plot& plot, double std::pair<double, double>::* coordinate, double from, double to)
      : from_(from), to_(to) {
    for (const auto& series : plot.series) {
      for (const auto& point : series.points) {
        low_ = std::min(low_, point.*coordinate);
        high_ = std::max(high_, point.*coordinate);
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    if (high_ - low_ < 1e-6) high_ = low_ + 1;
    const double rough = (high_ - low_) / 6;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step_ = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    low_ = std::floor(low_ / step_) * step_;
    high_ = std::ceil(high_ / step_) * step_;
  }

  [[nodiscard]] double pixel(double value) const { return from_ + ((to_ - from_) * (value - low_) / (high_ - low_)); }
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (long at = 0; at <= std::lround((high_ - low_) / step_); ++at)
      values.push_back(low_ + (static_cast<double>(at) * step_));
    return values;
  }

 private:
  double from_;
  double to_;
  double low_ = std::numeric_limits<double>::max();
  double high_ = std::numeric_limits<double>::lowest();
  double step_ = 1;
};

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>", x, y, anchor, html_text(text));
}

std::string draw_lines(const Plot& plot) {
  const Axis x(plot, &std::pair<double, double>::first, 55, 505);
  const Axis y(plot, &std::pair<double, double>::second, 240, 10);
  std::string svg = "<svg viewBox='0 0 520 280' role='img'>";
  for (const double tick : y.ticks()) {
    svg += fmt::format("<path d='M55 {:.1f}H505' stroke='#ddd'/>", y.pixel(tick));
    svg += svg_text(49, y.pixel(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  for (const double tick : x.ticks()) svg += svg_text(x.pixel(tick), 256, "middle", fmt::format("{:g}", tick));
  svg += svg_text(280, 274, "middle", plot.x_label);
  std::string legend;
  for (std::size_t at = 0; at < plot.series.size(); ++at) {
    const std::string name = html_text(plot.series[at].name);
    svg += fmt::format("<polyline fill='none' stroke='{}' stroke-width='1.5' points='", colour_of(at));
    for (const auto& [px, py] : plot.series[at].points) svg += fmt::format("{:.1f},{:.1f} ", x.pixel(px), y.pixel(py));
    svg += fmt::format("'><title>{}</title></polyline>\n", name);
    legend += fmt::format("<span><b style='color:{}'>&#9632;</b> {}</span> ", colour_of(at), name);
  }
  return svg + "</svg>" + legend;
}

std::string draw_bars(const Plot& plot) {
  const auto length = [](const PlotSeries& series) { return series.points.empty() ? 0 : series.points.front().second; };
  double longest = 1e-9;
  for (const auto& series : plot.series) longest = std::max(longest, length(series));
  std::string svg = fmt::format("<svg viewBox='0 0 520 {}' role='img'>", 26 * plot.series.size());
  for (std::size_t at = 0; at < plot.series.size(); ++at) {
    const double top = 26 * static_cast<double>(at);
    const double width = 310 * std::max(length(plot.series[at]), 0.0) / longest;
    svg += svg_text(144, top + 17, "end", plot.series[at].name);
    svg += fmt::format("<rect x='150' y='{}' width='{:.1f}' height='18' fill='{}'/>", top + 4, width, colour_of(at));
    svg += svg_text(156 + width, top + 17, "start", fmt::format("{:.1f}", length(plot.series[at])));
  }
  return svg + "</svg>";
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    out += length == 0 || is_control(text[0]) ? "?" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string html_text(std::string_view text) { return escape_html(printable(text)); }

std::string as_figure(const Plot& plot) {
  return fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", html_text(plot.title),
                     plot.kind == Plot::Kind::kBars ? draw_bars(plot) : draw_lines(plot));
}

}  // namespace berth::sim
