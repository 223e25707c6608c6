// The example of Orzechowski (2017), placed by the real scheduler.
#include <numeric>

#include "api/embedded.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/demo/demo.h"
#include "service/input/node_csv.h"
#include "service/matrix/matrices.h"
#include "service/placing/batch.h"
#include "service/placing/registration.h"
#include "service/placing/schedule.h"

namespace berth::cli {
namespace {

// The node that the paper's balanced layout gives each of w1 to w8.
constexpr std::array kBalancedLayout{0, 1, 2, 0, 1, 0, 0, 2};

void print_layout(std::string_view title, const Fleet& fleet) {
  const SlowdownMatrix& matrix = *fleet.matrix_for({});
  double lambda = 0;
  double excess = 0;
  fmt::print("{:<26}", title);
  fleet.for_each_node([&](const Node& node) {
    std::vector<std::string> names;
    node.consumers.for_each([&](const Uuid&, const auto& consumer) { names.push_back(consumer->name); });
    std::ranges::sort(names);
    fmt::print("{:<14}", join(names, " "));
    for (const auto& sufferer : names) {
      for (const auto& neighbour : names) {
        if (sufferer == neighbour) continue;
        const float slowdown =
            matrix.cell(matrix.index_of(Symbol(sufferer)), matrix.index_of(Symbol(neighbour))).slowdown;
        lambda += slowdown;
        excess += slowdown - 1;
      }
    }
  });
  const auto count = static_cast<double>(fleet.consumers().size());
  fmt::print("{:>6.3f}{:>15.3f}\n", lambda / count, 1 + (excess / count));
}

}  // namespace

void print_example_layouts() {
  const Config config = read_config({});
  Fleet empty;
  std::vector<Change> changes;
  Transaction setup(empty, changes, 0);
  const auto nodes = read_fleet_csv(embedded_file("etc/example/nodes.csv"));
  for (const auto& node : nodes) register_node(setup, node);
  const MeasuredMatrix matrix = read_matrix_csv(embedded_file("etc/example/matrix.csv"));
  setup.record(PutMatrix{Cow(with_estimates(kDefaultNodeType, matrix))});
  std::vector<Workload> workloads;
  for (const auto& name : matrix.classes) workloads.push_back({std::string(name.text()), name, {{kVcpu, 1}}});

  const auto show = [&](std::string_view title, const auto& place) {
    Fleet fleet = empty;
    Transaction transaction(fleet, changes, 0);
    place(transaction);
    print_layout(title, fleet);
  };
  const auto one_by_one = [&](std::string_view chain) {
    return [&, chain](Transaction& transaction) {
      for (const auto& workload : workloads) schedule(transaction, config.chain(chain), workload);
    };
  };
  fmt::print("With classes: eight workloads on three nodes, and the slowdown matrix of Orzechowski (2017).\n\n");
  fmt::print("{:<26}{:<14}{:<14}{:<14}mean λ  mean slowdown\n", "", nodes[0].name, nodes[1].name, nodes[2].name);
  show("balanced by load", [&](Transaction& transaction) {
    for (std::size_t at = 0; at < workloads.size(); ++at)
      register_workload(transaction, workloads[at], nodes[kBalancedLayout[at]].name);
  });
  show("the paper's rule", one_by_one("paper"));
  show("berth, one at a time", one_by_one("default"));
  show("berth, as a batch", [&](Transaction& transaction) { schedule_batch(transaction, config.chain(), workloads); });
  fmt::print(
      "\nλ is the paper's measure: a workload's slowdowns beside each of its neighbours, summed.\n"
      "Slowdown is predicted run time over run time alone. Lower is better for both.\n");
}

}  // namespace berth::cli
