#include "core/plugin.h"
#include "models/nova/free_amount.h"

namespace berth {
namespace {

class FreeDisk final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    return weigh_free_amount(question.fleet, rule_);
  }

 private:
  FreeAmountRule rule_{.resource = kDiskGb, .multiplier_key = "disk_weight_multiplier"};
};

const Registration<FreeDisk> kRegistration{"disk", "Prefers the most free disk, as Nova does; for min-max scaling."};

}  // namespace
}  // namespace berth
