#include "core/group_layout.h"
#include "core/plugin.h"

namespace berth {
namespace {

// Cost: for each member of the group that the newcomer would be apart from, or beside, against its soft policy.
class SoftAffinity final : public Weigher {
 public:
  explicit SoftAffinity(Options& options)
      : member_cost_(static_cast<float>(options.number("member_cost", {.fallback = 1, .min = 0, .max = 1e6}))) {}

  [[nodiscard]] Weighing prepare(const Question& question) const override {
    const auto& group = question.workload.constraints.group;
    if (!group || !group->is_soft()) return {};
    return {[this, layout = GroupLayout(question.fleet, *group), attracts = group->attracts()](
                const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      layout.count_members(page, out);
      for (float& members : out) members = member_cost_ * (attracts ? layout.member_count() - members : members);
    }};
  }

 private:
  float member_cost_;
};

const Registration<SoftAffinity> kRegistration{"affinity", "Prefers nodes that honour a group's soft policy."};

}  // namespace
}  // namespace berth
