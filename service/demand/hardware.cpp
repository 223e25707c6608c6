#include "service/demand/hardware.h"

#include "core/metric_names.h"

namespace berth {
namespace {

Hardware completed_by(const Sample& sample, const Node& node) {
  Hardware hardware = node.root().hardware;
  for (const auto& [name, value] : sample.metrics) {
    if (value < 1) continue;
    if (name.text() == kLinkSpeedMetric && hardware.network_bytes == 0)
      hardware.network_bytes = std::llround(std::min<double>(value, kMaxBandwidth));
    if (name.text() != kPhysicalCoresMetric || hardware.threads_per_core != 0) continue;
    // An inventory may count cores or threads, so only the two figures together tell.
    const float cpus = shared_cores(node) + static_cast<float>(summed_inventory(node, kPcpu).total);
    const std::int64_t threads = std::llround(cpus / value);
    if (threads > 1 && threads <= kMaxThreadsPerCore) hardware.threads_per_core = threads;
  }
  return hardware;
}

}  // namespace

void learn_hardware(Writer& writer, const Fleet& fleet, std::span<const Sample> samples) {
  std::map<Uuid, Sample> telling;
  for (const Sample& sample : samples) {
    const Node* node = sample.subject.kind == SubjectKind::kNode ? fleet.tree_of(sample.subject.uuid) : nullptr;
    if (node != nullptr && completed_by(sample, *node) != node->root().hardware)
      telling.insert_or_assign(sample.subject.uuid, sample);
  }
  if (telling.empty()) return;
  // The generation stays, since Nova would take a new one for another writer's change to its inventories.
  const auto write = [telling = std::move(telling)](Transaction& transaction) {
    for (const auto& [uuid, sample] : telling) {
      const Node* node = transaction.fleet().tree_of(uuid);
      if (node == nullptr) continue;
      Provider root = node->root();
      root.hardware = completed_by(sample, *node);
      transaction.record(PutProvider{Cow(std::move(root))});
    }
  };
  writer.submit(write, [](const std::exception_ptr& /*failure*/) {});
}

}  // namespace berth
