// A load balancer sends no writes to a replica that is not healthy, so the replica must find out itself when it is.
#include "service/jobs/job.h"

namespace berth {
namespace {

void probe(Writer& writer) {
  constexpr std::size_t kProbeBytes = 16 << 10;
  if (writer.takes_writes()) return;
  const auto write = [](Transaction& transaction) {
    transaction.record(PutDocument{"probe", "", Cow(std::string(kProbeBytes, ' '))});
    transaction.record(DropDocument{"probe", ""});
  };
  writer.submit(write, [](const std::exception_ptr& /*failure*/) {});
}

struct StorageProbe {
  explicit StorageProbe(const JobContext& context)
      : ticker(context.ticker("storage probe", std::chrono::seconds(1), Runs::kEverywhere,
                              [writer = context.writer] { probe(*writer); })) {}

  Ticker ticker;
};

const JobRegistration<StorageProbe> kStorageProbeRegistration;

}  // namespace
}  // namespace berth
