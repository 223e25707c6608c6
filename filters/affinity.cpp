#include "base/text.h"
#include "core/group_layout.h"
#include "core/plugin.h"

namespace berth {
namespace {

std::string lacks(const Fleet& fleet, const Node& node, const Group& group, const GroupLayout& layout) {
  const auto* domains = layout.domains(fleet.page_of(node.id));
  if (domains != nullptr && (*domains)[node.id % kPageRows] == 0) return "has no " + quote(group.scope.text());
  const std::string where = group.scope.empty() ? "on it" : "in its " + quote(group.scope.text());
  if (group.max_per_domain > 1)
    return fmt::format("has the {} members of the group {} that may be {}", group.max_per_domain, quote(group.name),
                       where);
  return fmt::format("has {} member of the group {} {}", group.attracts() ? "no" : "a", quote(group.name), where);
}

class Affinity final : public Filter {
 public:
  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto& group = question.workload.constraints.group;
    if (!group || group->is_soft()) return {};
    const auto layout = std::make_shared<const GroupLayout>(question.fleet, *group);
    const auto miss = [layout, attracts = group->attracts(), most = static_cast<float>(group->max_per_domain)](
                          const NodePage& page, const Mask&, Column<float>& out) {
      layout->count_members(page, out);
      if (!attracts) {
        for (float& members : out) members = std::max(members + 1 - most, 0.0F);
      } else if (layout->member_count() > 0) {
        for (float& members : out) members = members > 0 ? 0 : 1;
      }
      // Of a node whose rack is unknown, nothing can be promised.
      if (const auto* domains = layout->domains(page)) {
        for (std::size_t row = 0; row < kPageRows; ++row) out[row] = (*domains)[row] == 0 ? 1 : out[row];
      }
    };
    return {miss,
            [&question, &group, layout](const Node& node) { return lacks(question.fleet, node, *group, *layout); }};
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kGroups; }

  // Otherwise a chain that lists only the filter would ignore the two soft policies.
  [[nodiscard]] bool implies_weigher() const override { return true; }
  [[nodiscard]] Reads reads() const override { return Reads::kGroup; }
};

const Registration<Affinity> kRegistration{"affinity", "Enforces affinity and anti-affinity, by node or by label."};

}  // namespace
}  // namespace berth
