#include "core/plugin.h"
#include "core/text.h"
#include "models/forecast.h"

namespace berth {
namespace {

// So that 1 + 0.1 + 0.2 is within a limit of 1.3.
constexpr float kRounding = 1e-5F;

float stricter(float a, float b) { return a > 0 && b > 0 ? std::min(a, b) : std::max(a, b); }

struct Breach {
  float overshoot = 0;
  float slowdown = 0;
  float limit = 0;
  ClassSlot slot = 0;
};

// One decision's check of every slowdown against its limit.
class SlowdownCheck {
 public:
  SlowdownCheck(const Question& question, float chain_limit)
      : question_(&question),
        chain_limit_(chain_limit),
        own_limit_(stricter(question.workload.constraints.limits.max_slowdown, chain_limit)),
        forecast_(question) {}

  void miss(const NodePage& page, const Mask& open, Column<float>& out) {
    if (own_limit_ > 0) {
      forecast_.for_page(page, out, [&](const PairTable& table, auto& excess) { table.add_suffered(page, excess); });
      for (float& excess : out) excess = std::max((1 + excess) / own_limit_ - 1 - kRounding, 0.0F);
    }
    for_each_row(chain_limit_ > 0 ? ~RowSet() : page.guarded(), [&](std::size_t row) {
      if (open[row] != 0) out[row] = std::max(out[row], worst_for_residents(*page.node(row)).overshoot);
    });
  }

  std::string reason(const Node& node) {
    const float own = forecast_.table_for(node).newcomer_slowdown(node);
    const Breach breach = worst_for_residents(node);
    if (breach.overshoot <= 0 || (own_limit_ > 0 && own > own_limit_ * (1 + kRounding))) {
      return fmt::format("would slow the workload to {:.4g}, above its limit of {:.4g}", own, own_limit_);
    }
    return fmt::format("would slow a resident of class {} to {:.4g}, above its limit of {:.4g}",
                       quote(question_->fleet.census()[breach.slot].name.text()), breach.slowdown, breach.limit);
  }

 private:
  // A resident that is already past its limit bars only newcomers that make it worse.
  Breach worst_for_residents(const Node& node) {
    const PairTable& table = forecast_.table_for(node);
    Breach worst;
    for (const auto& cohort : node.cohorts) {
      const float limit = stricter(cohort.limits.max_slowdown, chain_limit_);
      if (limit <= 0) continue;
      const auto [before, after] = table.resident_slowdown(node, cohort);
      const float overshoot = (after / limit) - 1 - kRounding;
      if (after > before && overshoot > worst.overshoot) worst = {overshoot, after, limit, cohort.slot};
    }
    return worst;
  }

  const Question* question_;
  float chain_limit_;
  float own_limit_;
  Forecast forecast_;
};

class SlowdownLimit final : public Filter {
 public:
  explicit SlowdownLimit(Options& options)
      : limit_(static_cast<float>(options.number("max_slowdown", {.fallback = 0, .min = 1, .max = 1e6}))) {}

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto is_guarded = [](const Cow<NodePage>& page) { return page->guarded().any(); };
    const bool has_limits = limit_ > 0 || question.workload.constraints.limits.max_slowdown > 0 ||
                            std::ranges::any_of(question.fleet.pages(), is_guarded);
    if (!has_limits || !knows_of_interference(question.fleet)) return {};
    const auto check = std::make_shared<SlowdownCheck>(question, limit_);
    return {std::bind_front(&SlowdownCheck::miss, check), std::bind_front(&SlowdownCheck::reason, check)};
  }

 private:
  float limit_;
};

const Registration<SlowdownLimit> kRegistration{"complementarity",
                                                "Holds the newcomer and every resident within max_slowdown."};

}  // namespace
}  // namespace berth
