#include "sim/world.h"

#include <cmath>

#include "service/input/node_csv.h"
#include "service/matrix/matrices.h"
#include "service/placing/registration.h"

namespace berth::sim {
namespace {

std::size_t measured_cells(const MeasuredMatrix& matrix) {
  return static_cast<std::size_t>(std::ranges::count_if(matrix.slowdown, [](float cell) { return !std::isnan(cell); }));
}

MeasuredMatrix share_of(MeasuredMatrix matrix, double share, std::mt19937_64 random) {
  std::vector<std::pair<std::uint64_t, std::size_t>> lots;
  for (std::size_t at = 0; at < matrix.slowdown.size(); ++at) {
    if (!std::isnan(matrix.slowdown[at])) lots.emplace_back(random(), at);
  }
  std::ranges::sort(lots);
  const auto kept = static_cast<std::size_t>(std::llround(share * static_cast<double>(lots.size())));
  for (std::size_t at = kept; at < lots.size(); ++at) matrix.slowdown[lots[at].second] = std::nanf("");
  return matrix;
}

std::vector<QoePoint> read_curve(Options& options) {
  std::vector<QoePoint> curve;
  for (const auto& item : options.list("qoe_curve")) {
    const auto halves = split(item, ':');
    const double slowdown = parse_number(trim(halves.front())).value_or(0);
    const double qoe = parse_number(trim(halves.back())).value_or(-1);
    const double floor = curve.empty() ? 0 : curve.back().slowdown;
    if (halves.size() != 2 || slowdown <= floor || slowdown > kMaxSlowdown || qoe < 0 || qoe > 1e6)
      options.reject("qoe_curve", "give slowdown:qoe points by rising slowdown, such as 1:5, 1.5:4, 3:1");
    curve.push_back({static_cast<float>(slowdown), static_cast<float>(qoe)});
  }
  if (curve.empty()) options.reject("qoe_curve", "every [class:NAME] needs one");
  return curve;
}

class WorldReader {
 public:
  explicit WorldReader(Scenario& scenario) : scenario_(&scenario) {}

  World read(const DegradationIndexes& indexes) {
    read_fleet(section("fleet"));
    read_truth(section("truth"), indexes);
    read_knowledge(section("knowledge"));
    for (const auto& name : scenario_->settings().names_of("class")) read_class(name, section("class:" + name));
    read_arrivals(section("trace"));
    read_power(section("energy"));
    return std::move(world_);
  }

 private:
  Options& section(const std::string& name) { return scenario_->settings().own(name); }
  template <typename... Args>
  void note(fmt::format_string<Args...> text, Args&&... args) {
    world_.notes.push_back(fmt::format(text, std::forward<Args>(args)...));
  }
  // A misspelt key is the likelier cause, and has a line to point at.
  [[noreturn]] void lacks(const Options& options, std::string_view what) const {
    options.reject_unknown();
    invalid("{}: {}", scenario_->invocation().scenario, what);
  }

  void add_nodes(std::vector<Provider> nodes) {
    std::vector<Change> changes;
    Transaction transaction(world_.fleet, changes, 0);
    for (auto& node : nodes) register_node(transaction, std::move(node));
  }

  void add_equal_nodes(Options& options) {
    const auto count = options.integer("nodes", {1, 1, kMaxNodesAtOnce});
    Provider node;
    const auto vcpus = options.integer("vcpus", {0, 1, kMaxAmount});
    const auto memory_mb = std::llround(1024 * options.number("memory_gb", {0, 0.001, kMaxAmount >> 10}));
    if (vcpus == 0) lacks(options, "[fleet] needs vcpus, the size of each node");
    node.inventories.push_back({kVcpu, vcpus});
    if (memory_mb > 0) node.inventories.push_back({kMemoryMb, memory_mb});
    std::vector<Provider> nodes(static_cast<std::size_t>(count), node);
    for (std::size_t at = 0; at < nodes.size(); ++at) nodes[at].name = fmt::format("node-{:06}", at + 1);
    add_nodes(std::move(nodes));
  }

  void read_fleet(Options& options) {
    is_live_ = options.has("database");
    const int sources = int{is_live_} + int{options.has("file")} + int{options.has("nodes")};
    if (sources == 0) lacks(options, "[fleet] needs one of nodes, file and database");
    if (sources > 1) options.reject(is_live_ ? "database" : "file", "give only one of nodes, file and database");
    if (is_live_) {
      world_.fleet = scenario_->invocation().read_ledger(options.text("database").find("://") != std::string::npos
                                                             ? options.text("database")
                                                             : scenario_->resolve(options.text("database")));
    } else if (options.has("file")) {
      add_nodes(scenario_->read(options, "file", read_fleet_csv));
    } else {
      add_equal_nodes(options);
    }
    note("Fleet: {} nodes, with {} workloads at the start.", world_.fleet.node_count(),
         world_.fleet.consumers().size());
  }

  void read_truth(Options& options, const DegradationIndexes& indexes) {
    world_.yardstick.tolerated_slowdown = options.number("tolerated_slowdown", {1.5, 1, kMaxSlowdown});
    if (options.has("matrix")) {
      read_true_matrix(options);
    } else if (is_live_) {
      world_.yardstick.truth = Truth(indexes);
      if (const auto* matrix = world_.fleet.matrix_for({})) classes_ = matrix->classes();
      note("Truth: none given, so slowdowns are the database's own predictions.");
    } else {
      lacks(options, "[truth] needs matrix, a CSV file of slowdowns");
    }
    note("QoE misses: the share of workload time past a workload's own objective, or else past a slowdown of {}.",
         world_.yardstick.tolerated_slowdown);
  }

  void read_true_matrix(Options& options) {
    true_matrix_ = scenario_->read(options, "matrix", read_matrix_csv);
    const double vcpus = options.number("neighbour_vcpus", {0, 0, 1e6});
    true_matrix_->neighbour_vcpus = static_cast<float>(vcpus);
    classes_ = true_matrix_->classes;
    world_.yardstick.truth = Truth(with_estimates(kDefaultNodeType, *true_matrix_));
    note("Truth: {} ({} of {} cells measured); excess slowdowns add up, {}.", options.text("matrix"),
         measured_cells(*true_matrix_), true_matrix_->slowdown.size(),
         vcpus > 0 ? fmt::format("once for each {} VCPUs of neighbours", vcpus) : "once for each neighbour");
    if (!options.has("triples")) return;
    const auto add = [this](std::string_view text) { return world_.yardstick.truth.add_triples(text); };
    note("Three on a node: the {} measured groups of {} replace that sum.", scenario_->read(options, "triples", add),
         options.text("triples"));
  }

  void read_knowledge(Options& options) {
    std::string source = options.choice("source", {"all", "share", "file", "nothing", "database"});
    if (is_live_ && !options.has("source")) source = "database";
    if (source == "database") {
      if (!is_live_) options.reject("source", "[fleet] names no database");
      note("The scheduler knows what the database holds.");
      return;
    }
    if (!true_matrix_) options.reject("source", "this needs a matrix in [truth]");
    const auto stored = world_.fleet.matrices();
    stored.for_each([this](const Symbol& type, const auto&) { world_.fleet.apply(DropMatrix{type}); });
    MeasuredMatrix known = source == "nothing" ? MeasuredMatrix() : *true_matrix_;
    if (source == "share") {
      if (!options.has("share")) options.reject("source", "also give share, from 0 to 1");
      known = share_of(known, options.number("share", {1, 0, 1}), scenario_->random(Stream::kKnowledge));
    } else if (source == "file") {
      if (!options.has("file")) options.reject("source", "also give file, a CSV file of slowdowns");
      known = scenario_->read(options, "file", read_matrix_csv);
      known.neighbour_vcpus = true_matrix_->neighbour_vcpus;
    }
    if (measured_cells(known) > 0) world_.fleet.apply(PutMatrix{Cow(with_estimates(kDefaultNodeType, known))});
    note("The scheduler knows {} cells of {}.", measured_cells(known),
         source == "file" ? options.text("file") : "the true matrix");
  }

  void read_class(const std::string& name, Options& options) {
    WorkloadClass read{.qoe_curve = read_curve(options),
                       .min_qoe = static_cast<float>(options.number("min_qoe", {0, 0, 1e6}))};
    // Section names lose their letter case.
    const auto found =
        std::ranges::find(classes_, lower(name), [](const Symbol& known) { return lower(known.text()); });
    if (found == classes_.end()) options.reject("qoe_curve", quote(name) + " is not a class of the true matrix");
    read.name = *found;
    if (const WorkloadClass* stored = world_.fleet.declared_class(*found)) read.levels = stored->levels;
    world_.fleet.apply(PutClass{Cow(std::move(read))});
  }

  void read_arrivals(Options& options) {
    double last_event_s = 0;
    if (options.has("file")) {
      Trace trace = scenario_->read(options, "file", [this](std::string_view text) {
        return read_trace(text, classes_, scenario_->random(Stream::kClasses));
      });
      const bool as_slots = options.choice("size", {"trace", "slot"}) == "slot";
      for (auto& arrival : trace.arrivals) {
        if (as_slots) arrival = {arrival.arrival_s, arrival.departure_s, 1, 0, arrival.workload_class};
        if (arrival.memory_mb > 0 && !has_memory())
          options.reject("file", "its requests ask for memory, but no node of [fleet] has any");
        last_event_s = std::max(last_event_s, arrival.departure_s < kNever ? arrival.departure_s : arrival.arrival_s);
      }
      note("Trace: {} requests{} from {}; {} had their class drawn.", trace.arrivals.size(),
           as_slots ? " of one VCPU each" : "", options.text("file"), trace.drawn);
      if (!trace.unused_columns.empty()) note("Columns of the trace not used: {}.", join(trace.unused_columns));
      world_.arrivals = std::move(trace.arrivals);
    } else if (!is_live_) {
      lacks(options, "[trace] needs file, a CSV file of requests");
    }
    world_.duration_s =
        section("simulation").number("duration_s", {last_event_s > 0 ? last_event_s : kSecondsPerDay, 1, kMaxSeconds});
    note("Time: {} s, with the seed {}. Slowdown does not delay departures.", world_.duration_s, scenario_->seed());
  }

  bool has_memory() {
    if (!has_memory_) {
      world_.fleet.for_each_node([this](const Node& node) {
        for (const auto& provider : node.providers) has_memory_ |= provider->inventory(kMemoryMb) != nullptr;
      });
    }
    return has_memory_;
  }

  void read_power(Options& options) {
    PowerModel& power = world_.yardstick.power;
    power = {options.number("idle_watts", {100, 0, 1e6}), options.number("peak_watts", {300, 0, 1e6}),
             options.number("empty_watts", {0, 0, 1e6})};
    if (power.peak_watts < power.idle_watts) options.reject("idle_watts", "it is above peak_watts");
    note("Energy: a node in use draws {} W, rising linearly to {} W with all CPUs allocated; an empty one {} W.",
         power.idle_watts, power.peak_watts, power.empty_watts);
  }

  Scenario* scenario_;
  World world_;
  bool is_live_ = false;
  bool has_memory_ = false;
  std::optional<MeasuredMatrix> true_matrix_;
  std::vector<Symbol> classes_;
};

}  // namespace

World read_world(Scenario& scenario, const DegradationIndexes& indexes) { return WorldReader(scenario).read(indexes); }

}  // namespace berth::sim
