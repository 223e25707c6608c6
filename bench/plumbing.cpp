// What the libraries would cost in place of the plumbing that berth keeps. See docs/performance.md.
#include <fmt/core.h>

#include <boost/uuid/uuid_io.hpp>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/json_writer.h"

namespace {

constexpr int kCandidates = 10'000;

void compare(std::string_view job, int rounds, const auto& own, const auto& library) {
  const auto microseconds = [rounds](const auto& work) {
    std::size_t bytes = 0;
    const berth::Stopwatch watch;
    for (int round = 0; round < rounds; ++round) bytes += work();
    return bytes > 0 ? 1e6 * watch.seconds() / rounds : 0;
  };
  fmt::print("{}: berth {:.2f} us, library {:.2f} us\n", job, microseconds(own), microseconds(library));
}

std::string streamed(int rows) {
  berth::JsonWriter out;
  out.array([&] {
    for (int row = 0; row < rows; ++row)
      out.object([&] {
        out.field("node", "compute-1234").field("cost", 0.125 * row).field("VCPU", 4).field("MEMORY_MB", 8192);
      });
  });
  return std::move(out).take();
}

std::string as_a_tree(int rows) {
  nlohmann::json out;
  for (int row = 0; row < rows; ++row)
    out.push_back({{"node", "compute-1234"}, {"cost", 0.125 * row}, {"VCPU", 4}, {"MEMORY_MB", 8192}});
  return out.dump();
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  // A decision, with its funnel and its best nodes, has about as many values as twelve of these rows.
  compare("writing a decision", 20'000, [] { return streamed(12).size(); }, [] { return as_a_tree(12).size(); });
  const std::string batch = streamed(1000);
  compare(
      "reading 1,000 rows", 200, [&] { return berth::Json::parse(batch).items().size(); },
      [&] { return nlohmann::json::parse(batch).size(); });
  // berth needs an object's members in the order written, for which the library searches a list at each key.
  const std::string wide = berth::json_object([](berth::JsonWriter& out) {
    for (int at = 0; at < kCandidates; ++at) out.field(fmt::format("consumer-{}", at), at);
  });
  compare(
      "reading an object of 10,000 members", 5, [&] { return berth::Json::parse(wide).members().size(); },
      [&] { return nlohmann::ordered_json::parse(wide).size(); });
  const auto uuids = [](const auto& append) {
    std::string text;
    for (int at = 0; at < 2 * kCandidates; ++at) append(text, at);
    return text.size();
  };
  compare(
      "the UUIDs of 10,000 candidates", 50,
      [&] { return uuids([](std::string& text, std::uint64_t at) { berth::Uuid{at, at}.append_to(text); }); },
      [&] {
        return uuids([](std::string& text, std::uint8_t at) { text += to_string(boost::uuids::uuid{{at, at}}); });
      });
}
