#include "sim/truth.h"

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "models/slowdown/model.h"
#include "service/matrix/matrices.h"

namespace berth::sim {
namespace {

// As in the scheduler's model: many cells below 1 must not add up to a negative run time.
constexpr double kLeastTrueSlowdown = 0.1;

bool is_triples_header(std::span<const std::string> cells) {
  const std::array names{"workload_1", "workload_2", "workload_3", "slowdown_1", "slowdown_2", "slowdown_3"};
  return cells.size() >= names.size() && std::equal(names.begin(), names.end(), cells.begin(), equal_ignoring_case);
}

}  // namespace

Truth::Trio Truth::seen_by(std::size_t member, const Trio& group) {
  const auto [low, high] = std::minmax(group[(member + 1) % 3], group[(member + 2) % 3]);
  return {group[member], low, high};
}

std::size_t Truth::add_triples(std::string_view csv) {
  CsvReader reader(csv, is_triples_header, "a header of workload_1 to workload_3, then slowdown_1 to slowdown_3");
  std::size_t groups = 0;
  for (CsvRow row; reader.next(row);) {
    Trio group{};
    for (std::size_t at = 0; at < 3; ++at) {
      group[at] = matrix_->index_of(Symbol(row.cells[at]));
      if (group[at] == matrix_->size())
        invalid("{}: {} is not a class of the true matrix", reader.place(row, at), quote(row.cells[at]));
    }
    bool measured = false;
    for (std::size_t at = 0; at < 3; ++at) {
      const auto slowdown = reader.number(row, 3 + at);
      if (!slowdown) continue;
      if (*slowdown <= 0 || *slowdown > kMaxSlowdown)
        invalid("{}: a slowdown is above 0 and at most {}", reader.place(row, 3 + at), kMaxSlowdown);
      triples_[seen_by(at, group)].add(*slowdown);
      measured = true;
    }
    groups += measured ? 1 : 0;
  }
  return groups;
}

std::vector<double> Truth::slowdowns(const Fleet& fleet, const Node& node) const {
  std::vector<double> result;
  if (!matrix_) {
    SlowdownModel model(fleet, indexes_);
    for (const auto& cohort : node.cohorts) result.push_back(model.of_resident(node, {cohort}).value);
    return result;
  }
  std::vector<std::size_t> rows;
  for (const auto& cohort : node.cohorts) rows.push_back(matrix_->index_of(fleet.census()[cohort.slot].name));
  const double measured_vcpus = matrix_->neighbour_vcpus();
  const bool is_trio = !triples_.empty() && node.resident_count() == 3;
  for (std::size_t own = 0; own < rows.size(); ++own) {
    double slowdown = 1;
    Trio group{rows[own]};
    std::size_t members = 1;
    for (std::size_t other = 0; other < rows.size(); ++other) {
      const Cohort& cohort = node.cohorts[other];
      const std::int64_t count = cohort.count - (other == own ? 1 : 0);
      const double size = measured_vcpus > 0 ? static_cast<double>(cohort.vcpus) / measured_vcpus : 1;
      slowdown += (matrix_->cell(rows[own], rows[other]).slowdown - 1) * size * static_cast<double>(count);
      for (std::int64_t at = 0; is_trio && at < count; ++at) group.at(members++) = rows[other];
    }
    const auto measured = is_trio ? triples_.find(seen_by(0, group)) : triples_.end();
    result.push_back(measured != triples_.end() ? measured->second.value() : std::max(slowdown, kLeastTrueSlowdown));
  }
  return result;
}

}  // namespace berth::sim
