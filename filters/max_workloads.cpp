#include "core/plugin.h"

namespace berth {
namespace {

class MaxWorkloads final : public Filter {
 public:
  explicit MaxWorkloads(Options& options) : limit_(options.integer("limit", {.fallback = 50, .min = 1, .max = 1e6})) {}

  [[nodiscard]] Filtering prepare(const Question& /*question*/) const override {
    const auto miss = [limit = static_cast<float>(limit_)](const NodePage& page, const Mask&, Column<float>& out) {
      const auto& residents = page.resident_counts();
      for (std::size_t row = 0; row < kPageRows; ++row) out[row] = (residents[row] + 1 - limit) / limit;
    };
    return {miss, [this](const Node& node) {
              return fmt::format("already runs {} workloads, and the limit is {}", node.resident_count(), limit_);
            }};
  }

 private:
  std::int64_t limit_;
};

const Registration<MaxWorkloads> kRegistration{"max_workloads", "Keeps nodes that run fewer workloads than a limit."};

}  // namespace
}  // namespace berth
