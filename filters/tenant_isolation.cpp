#include "base/text.h"
#include "core/plugin.h"
#include "models/nova/aggregate_metadata.h"

namespace berth {
namespace {

bool is_open_to(const Fleet& fleet, const Node& node, std::string_view project) {
  bool reserved = false;
  bool listed = false;
  for_each_metadatum(fleet, node, [&](std::string_view key, std::string_view projects) {
    // A value holds 255 characters, so a long list goes on under keys with a suffix.
    if (!key.starts_with("filter_tenant_id")) return;
    reserved = true;
    listed = listed || std::ranges::any_of(split(projects, ','), [&](auto entry) { return trim(entry) == project; });
  });
  return !reserved || (listed && !project.empty());
}

class TenantIsolation final : public Filter {
 public:
  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto miss = [&question](const NodePage& page, const Mask& open, Column<float>& out) {
      const std::string_view project = question.workload.project.text();
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (open[row] != 0 && !is_open_to(question.fleet, *page.node(row), project)) out[row] = 1;
      }
    };
    return {miss, [](const Node& /*node*/) { return "is reserved for other projects"; }};
  }
};

const Registration<TenantIsolation> kRegistration{"tenant_isolation",
                                                  "Keeps nodes that no aggregate reserves for other projects."};

}  // namespace
}  // namespace berth
