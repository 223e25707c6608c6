// Puts the standard names that the configuration adds into the ledger.
#include "service/jobs/job.h"
#include "service/scheduler/placement_config.h"

namespace berth {
namespace {

struct ExtraNames {
  explicit ExtraNames(JobContext given) : context(std::move(given)) { reconfigure(); }

  void reconfigure() const {
    const auto names = context.config()->of<PlacementConfig>().extra_names;
    if (names.empty()) return;
    context.writer->run([&](Transaction& transaction) {
      for (const auto& [kind, name] : names) transaction.ensure_name(kind, name);
    });
  }

  JobContext context;
};

const JobRegistration<ExtraNames> kExtraNamesRegistration;

}  // namespace
}  // namespace berth
