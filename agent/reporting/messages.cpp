#include "agent/reporting/messages.h"

#include <fmt/format.h>

#include <cmath>

#include "base/json_writer.h"

namespace berth::agent {
namespace {

void write_size(JsonWriter& out, const Census::Size& size) {
  if (size.vcpus == 0) return;
  out.object("resources", [&] {
    out.field("VCPU", size.vcpus);
    if (size.memory_mb > 0) out.field("MEMORY_MB", size.memory_mb);
  });
}

}  // namespace

std::string render_samples(const std::string& node, double unix_time, const std::vector<Measured>& samples) {
  JsonWriter out;
  for (const Measured& sample : samples) {
    out.object([&] {
      out.field("node", node);
      if (!sample.workload.empty()) out.field("workload", sample.workload);
      out.field("time", unix_time).object("metrics", [&] {
        for (const Metric& metric : sample.metrics) out.field(metric.name, metric.value);
      });
    });
  }
  return std::move(out).take();
}

std::string telemetry_body(std::string_view samples) { return fmt::format(R"({{"samples":[{}]}})", samples); }

std::string registration_body(const Census& census, bool create_node, bool create_workloads) {
  return json_object([&](JsonWriter& out) {
    if (create_node) write_size(out, census.host);
    out.array("workloads", [&] {
      for (const auto& entry : census.workloads) {
        out.object([&] {
          out.field("name", entry.first);
          if (create_workloads) write_size(out, entry.second);
        });
      }
    });
  });
}

std::vector<std::string> missing_sources(const std::vector<Measured>& samples) {
  struct Lack {
    std::set<std::string_view> metrics;
    std::set<std::string_view> subjects;
  };
  std::map<std::string_view, Lack> lacks;
  for (const Measured& sample : samples) {
    for (const Metric& metric : sample.metrics) {
      if (!std::isnan(metric.value)) continue;
      lacks[metric.source].metrics.insert(metric.name);
      lacks[metric.source].subjects.insert(sample.workload);
    }
  }
  std::vector<std::string> lines;
  for (auto& [source, lack] : lacks) {
    const bool on_node = lack.subjects.erase("") > 0;
    lines.push_back(fmt::format("missing for {}{} of {} workloads: {} ({})", on_node ? "the node and " : "",
                                lack.subjects.size(), samples.size() - 1, source, fmt::join(lack.metrics, ", ")));
  }
  return lines;
}

}  // namespace berth::agent
