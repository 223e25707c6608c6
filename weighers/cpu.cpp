#include "core/plugin.h"
#include "models/nova/free_amount.h"

namespace berth {
namespace {

class FreeCpu final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    return weigh_free_amount(question.fleet, rule_);
  }

 private:
  FreeAmountRule rule_{.resource = kVcpu, .multiplier_key = "cpu_weight_multiplier", .overcommits = true};
};

const Registration<FreeCpu> kRegistration{"cpu", "Prefers the most free VCPUs, as Nova does; for min-max scaling."};

}  // namespace
}  // namespace berth
