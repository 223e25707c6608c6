#include "base/text.h"
#include "core/plugin.h"
#include "models/slowdown/model.h"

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
        model_(question) {}

  void miss(const NodePage& page, const Mask& open, Column<float>& out) {
    if (own_limit_ > 0) {
      model_.find_excess(page, open, out);
      for (float& excess : out) excess = std::max((1 + excess) / own_limit_ - 1 - kRounding, 0.0F);
    }
    for_each_row(chain_limit_ > 0 ? ~RowSet() : page.guarded(), [&](std::size_t row) {
      if (open[row] != 0) out[row] = std::max(out[row], worst_for_residents(*page.node(row)).overshoot);
    });
  }

  float node_miss(const Node& node) {
    const float own = own_limit_ > 0 ? (model_.of_newcomer(node).value / own_limit_) - 1 - kRounding : 0;
    return std::max(own, worst_for_residents(node).overshoot);
  }

  std::string reason(const Node& node) {
    const float own = model_.of_newcomer(node).value;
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
    Breach worst;
    for_each_occupant(node, [&](const Occupant& occupant) {
      const float limit = stricter(occupant.cohort.limits.max_slowdown, chain_limit_);
      if (limit <= 0) return;
      const auto [before, after] = model_.shift_of(node, occupant);
      const float overshoot = (after.value / limit) - 1 - kRounding;
      if (after.value > before.value && overshoot > worst.overshoot)
        worst = {overshoot, after.value, limit, occupant.cohort.slot};
    });
    return worst;
  }

  const Question* question_;
  float chain_limit_;
  float own_limit_;
  SlowdownModel model_;
};

class SlowdownLimit final : public Filter {
 public:
  explicit SlowdownLimit(Options& options)
      : limit_(static_cast<float>(options.number("max_slowdown", {.fallback = 0, .min = 1, .max = 1e6}))) {}

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto is_guarded = [](const Cow<NodePage>& page) { return page->guarded().any(); };
    const bool has_limits = limit_ > 0 || question.workload.constraints.limits.max_slowdown > 0 ||
                            std::ranges::any_of(question.fleet.pages(), is_guarded);
    if (!has_limits || !knows_of_slowdown(question.fleet)) return {};
    const auto check = std::make_shared<SlowdownCheck>(question, limit_);
    return {.miss = std::bind_front(&SlowdownCheck::miss, check),
            .reason = std::bind_front(&SlowdownCheck::reason, check),
            .node_miss = std::bind_front(&SlowdownCheck::node_miss, check)};
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kSlowdownLimits; }

 private:
  float limit_;
};

const Registration<SlowdownLimit> kRegistration{"complementarity",
                                                "Holds the newcomer and every resident within max_slowdown."};

}  // namespace
}  // namespace berth
