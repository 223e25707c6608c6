#include "core/plugin.h"
#include "models/nova/free_amount.h"

namespace berth {
namespace {

class FreeRam final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    return weigh_free_amount(question.fleet, rule_);
  }

 private:
  FreeAmountRule rule_{.resource = kMemoryMb, .multiplier_key = "ram_weight_multiplier"};
};

const Registration<FreeRam> kRegistration{"ram", "Prefers the most free memory, as Nova does; for min-max scaling."};

}  // namespace
}  // namespace berth
