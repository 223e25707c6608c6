#include "cli/demo/fleet.h"

#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/json_writer.h"
#include "service/placing/registration.h"

namespace berth::cli {
namespace {

// Per cent of CPU, memory bandwidth, disk, cache and network.
using DemoUse = std::array<double, 5>;
constexpr std::array<std::string_view, 5> kDemoMetrics{"cpu", "mbw", "blk", "llcocc", "netp"};

struct DemoKind {
  std::string_view name;
  std::int64_t vcpus;
  DemoUse use;
  double touchiness;
  bool has_users;  // And so an objective for its QoE.
};

constexpr std::array<DemoKind, 8> kDemoKinds{{{"web", 2, {45, 10, 1, 30, 45}, 1.0, true},
                                              {"database", 8, {40, 30, 45, 50, 12}, 1.1, false},
                                              {"cache", 2, {20, 55, 1, 70, 35}, 0.9, false},
                                              {"video", 4, {80, 35, 2, 35, 65}, 0.7, true},
                                              {"analytics", 8, {75, 75, 15, 65, 2}, 0.5, false},
                                              {"build", 4, {90, 12, 20, 20, 2}, 0.4, false},
                                              {"backup", 2, {10, 8, 70, 10, 40}, 0.6, false},
                                              {"mail", 2, {10, 2, 6, 8, 10}, 0.5, false}}};
constexpr std::int64_t kDemoNodeVcpus = 32;
constexpr std::int64_t kDemoMbPerVcpu = 3072;
constexpr double kWorkloadsPerHost = 4;
constexpr std::size_t kMostReporters = 1000;
constexpr std::size_t kMostVisitors = 30;
constexpr std::int64_t kPastSeconds = 120;
constexpr std::int64_t kPhaseSeconds = 80;

// Beside 24 VCPUs of the neighbour. Two kinds hurt each other as far as they want the same things.
double made_up_slowdown(const DemoKind& sufferer, const DemoKind& neighbour) {
  constexpr DemoUse kScarcity{0.15, 0.9, 1.3, 0.5, 0.45};
  double overlap = 0;
  for (std::size_t at = 0; at < kScarcity.size(); ++at) overlap += kScarcity[at] * sufferer.use[at] * neighbour.use[at];
  return 1 + (sufferer.touchiness * overlap / 1e4);
}

bool is_left_unmeasured(std::size_t row, std::size_t column) { return ((3 * row) + (2 * column)) % 5 == 1; }

}  // namespace

DemoFleet::DemoFleet(Service& service, const std::string& url, int nodes) : client_(url) {
  describe_classes();
  service.writer().run([&](Transaction& transaction) { fill(transaction, nodes); });
  const Timestamp now = unix_time();
  for (Timestamp time = now - kPastSeconds; time < now; time += kStepSeconds) report(time);
  for (int count = 0; count < 12; ++count) {
    arrive();
    observe();
  }
}

int DemoFleet::send(const char* method, const std::string& target, std::string body) {
  return client_.send({.method = method, .target = target, .body = std::move(body)}).status;
}

void DemoFleet::describe_classes() {
  send("PUT", "/v1/matrices/default", json_object([](JsonWriter& out) {
         out.field("neighbour_vcpus", 24).field("classes", kDemoKinds | std::views::transform(&DemoKind::name));
         out.array("slowdown", [&] {
           for (std::size_t row = 0; row < kDemoKinds.size(); ++row) {
             out.array([&] {
               for (std::size_t column = 0; column < kDemoKinds.size(); ++column) {
                 const double slowdown = made_up_slowdown(kDemoKinds[row], kDemoKinds[column]);
                 out.value(is_left_unmeasured(row, column) ? NAN : slowdown);
               }
             });
           }
         });
       }));
  for (const DemoKind& kind : kDemoKinds) {
    if (!kind.has_users) continue;
    send("PUT", fmt::format("/v1/classes/{}", kind.name),
         R"({"qoe": {"curve": [[1, 4.8], [1.3, 4.2], [1.6, 3], [2.2, 1]], "min": 3}})");
  }
}

void DemoFleet::fill(Transaction& transaction, int nodes) {
  const std::size_t digits = std::to_string(nodes).size();
  for (int number = 1; number <= nodes; ++number) {
    const std::string node = fmt::format("node-{:0{}}", number, digits);
    register_node(transaction, {.name = node,
                                .inventories = {{kVcpu, kDemoNodeVcpus}, {kMemoryMb, kDemoNodeVcpus * 4096}},
                                .zone = Symbol(std::array{"east", "north", "west"}[(number - 1) * 3 / nodes])});
    auto room = static_cast<std::int64_t>(10 + pick(kDemoNodeVcpus - 9));
    for (std::size_t at = pick(kDemoKinds.size()); kDemoKinds[at].vcpus <= room; at = pick(kDemoKinds.size())) {
      const DemoKind& kind = kDemoKinds[at];
      Workload workload{fmt::format("{}-{}", kind.name, ++named_),
                        Symbol(kind.name),
                        {{kVcpu, kind.vcpus}, {kMemoryMb, kind.vcpus * kDemoMbPerVcpu}}};
      std::ranges::sort(workload.resources, std::less<>(), &Amount::resource);
      register_workload(transaction, workload, node);
      if (reporters_.size() < kMostReporters) reporters_.push_back({workload.name, at});
      room -= kind.vcpus;
    }
  }
}

void DemoFleet::report(std::int64_t time) {
  std::string table = fmt::format("workload,time,{}\n", fmt::join(kDemoMetrics, ","));
  for (std::size_t at = 0; at < reporters_.size(); ++at) {
    const Reporter& reporter = reporters_[at];
    // Every third one turns to other work now and then, which gives it change points.
    const bool has_turned = at % 3 == 0 && (time + static_cast<std::int64_t>(at * 7)) / kPhaseSeconds % 2 == 1;
    const DemoKind& kind = kDemoKinds[(reporter.kind + (has_turned ? 3 : 0)) % kDemoKinds.size()];
    table += fmt::format("{},{}", reporter.name, time);
    for (std::size_t metric = 0; metric < kind.use.size(); ++metric) {
      // All but the CPU are per cent of the host, which several workloads share.
      const double use = kind.use.at(metric) / (metric == 0 ? 1 : kWorkloadsPerHost);
      table += fmt::format(",{:.1f}", std::clamp(use * (1 + (noise() / 25)), 0., 100.));
    }
    table += '\n';
  }
  if (!reporters_.empty()) send("POST", "/v1/telemetry", std::move(table));
}

void DemoFleet::arrive() {
  const DemoKind& kind = kDemoKinds[pick(kDemoKinds.size())];
  const std::string name = fmt::format("{}-{}", kind.name, ++named_);
  // Some ask for too much, so that there are refusals to look at.
  const bool is_greedy = named_ % 6 == 0;
  const std::int64_t vcpus = is_greedy ? 24 : kind.vcpus;
  const std::string body = json_object([&](JsonWriter& out) {
    out.field("name", name).field("class", kind.name);
    out.object("resources", [&] { out.field("VCPU", vcpus).field("MEMORY_MB", vcpus * kDemoMbPerVcpu); });
    if (is_greedy) out.field("max_slowdown", 1.001).field("zone", "east");
  });
  if (send("POST", "/v1/schedule", body) == 201) visitors_.push_back(name);
  if (visitors_.size() <= kMostVisitors) return;
  send("DELETE", "/v1/workloads/" + visitors_.front());
  visitors_.pop_front();
}

// Only of the first classes, so that the matrix keeps cells of every source.
void DemoFleet::observe() {
  const DemoKind& sufferer = kDemoKinds[pick(3)];
  const DemoKind& neighbour = kDemoKinds[pick(kDemoKinds.size())];
  send("POST", "/v1/observations",
       fmt::format(R"({{"observations": [{{"class": "{}", "beside": ["{}"], "slowdown": {}}}]}})", sufferer.name,
                   neighbour.name, made_up_slowdown(sufferer, neighbour) * (1 + (noise() / 100))));
}

void DemoFleet::live() {
  report(unix_time());
  arrive();
  observe();
}

}  // namespace berth::cli
