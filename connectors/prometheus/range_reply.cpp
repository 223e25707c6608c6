#include "connectors/prometheus/range_reply.h"

#include <charconv>
#include <cmath>

#include "base/error.h"

namespace berth::prom {
namespace {

class PointReader {
 public:
  PointReader(std::string_view text, std::size_t index) : at_(text.data()), end_(at_ + text.size()), index_(index) {}

  // Returns whether the character came next.
  bool takes(char wanted) {
    if (at_ != end_ && *at_ != wanted) skip_blanks();
    const bool is_next = at_ != end_ && *at_ == wanted;
    at_ += is_next ? 1 : 0;
    return is_next;
  }

  // From after the list's opening bracket.
  decltype(RangeSeries::points) read(const TimeRange& range) {
    decltype(RangeSeries::points) points;
    if (takes(']')) return points;
    points.reserve(range.points());
    do {
      expect('[');
      const Timestamp time = seconds();
      expect(',');
      expect('"');
      takes('+');
      const double value = number("no number");
      if (!takes('"')) refuse("no number");
      expect(']');
      // A caching proxy may widen the range to its own steps.
      if (std::isfinite(value) && time >= range.first && time <= range.last) points.emplace_back(time, value);
    } while (takes(','));
    expect(']');
    return points;
  }

  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

 private:
  [[noreturn]] void refuse(std::string_view fault) const {
    invalid("result[{}] has a value that is {}", index_, fault);
  }
  void expect(char wanted) {
    if (!takes(wanted)) refuse("not [time, text]");
  }
  void skip_blanks() {
    while (at_ != end_ && *at_ <= ' ') ++at_;
  }
  // Times are nearly always whole, and those read several times faster.
  Timestamp seconds() {
    std::int64_t whole = 0;
    const auto [next, error] = std::from_chars(at_, end_, whole);
    if (error != std::errc() || next == end_ || *next != ',')
      return std::llround(std::fmin(std::fmax(number("not [time, text]"), -1e18), 1e18));
    at_ = next;
    return whole;
  }
  double number(std::string_view fault) {
    skip_blanks();
    double value = 0;
    const auto [next, error] = std::from_chars(at_, end_, value);
    if (error != std::errc()) refuse(fault);
    at_ = next;
    return value;
  }

  const char* at_;
  const char* end_;
  std::size_t index_;
};

}  // namespace

RangeReply::RangeReply(std::string_view body, const TimeRange& range) {
  // Within a text, a quote has a backslash before it. So these letters with a colon and a bracket are always a key.
  constexpr std::string_view kKey = "\"values\"";
  std::string outline;
  for (std::size_t found = 0; (found = body.find(kKey)) != std::string_view::npos;) {
    outline += body.substr(0, found + kKey.size());
    body.remove_prefix(found + kKey.size());
    PointReader reader(body, points_.size());
    if (!reader.takes(':') || !reader.takes('[')) continue;
    outline += ':' + std::to_string(points_.size());
    points_.push_back(reader.read(range));
    body = reader.rest();
  }
  outline_ = Json::parse(outline.append(body));
}

std::vector<RangeSeries> RangeReply::matrix() && {
  const Json& data = outline_["data"];
  if (data["resultType"].text() != "matrix" || data["result"].as<Json::Array>() == nullptr)
    invalid("it holds no matrix");
  std::vector<RangeSeries> matrix;
  for (const Json& entry : data["result"].items()) {
    const auto list = static_cast<std::size_t>(entry["values"].integer());
    if (entry["metric"].as<Json::Object>() == nullptr || !entry["values"].is_number() || list >= points_.size())
      invalid("result[{}] lacks its metric or its values", matrix.size());
    RangeSeries& series = matrix.emplace_back(RangeSeries{.points = std::move(points_[list])});
    for (const auto& [label, value] : entry["metric"].members()) series.labels[label] = value.text();
  }
  return matrix;
}

}  // namespace berth::prom
