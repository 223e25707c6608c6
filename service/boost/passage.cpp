#include <thread>
#include <utility>

#include "service/boost/config.h"
#include "service/boost/way_chooser.h"

namespace berth {
namespace {

unsigned machine_cores() {
  static const unsigned kCores = std::thread::hardware_concurrency();
  return kCores;
}

}  // namespace

WayChooser::Passage::Passage(WayChooser& chooser, const Sections& config, Kind kind, Selector::Job job)
    : chooser_(&chooser),
      kind_(kind),
      rivals_(chooser.lane(kind).under_way++),
      parallel_searches_(parallel_rankings(config.of<SchedulerConfig>().server_threads, machine_cores())),
      way_(fixed_way(config.of<SchedulerConfig>().concurrency, kind)) {
  const SchedulerConfig& settings = config.of<SchedulerConfig>();
  const bool is_batch = kind == Kind::kBatch;
  if (settings.concurrency == Concurrency::kBoost) {
    const std::scoped_lock lock(chooser.mutex_);
    if (is_batch) job.others = chooser.singles_since_batch_;
    chooser.singles_since_batch_ = is_batch ? 0 : chooser.singles_since_batch_ + 1;
    // Batches are too few to learn from at the usual pace.
    const Selector::Pace pace{settings.boost_period_seconds, settings.boost_exploration, is_batch};
    ticket_ = chooser.lane(kind).selector.arrive(chooser.clock_.seconds(), job, pace);
    way_ = ticket_->way;
  }
  if (is_batch) chooser.batches_[way_].add();
}

void WayChooser::Passage::note_queue_time(double seconds) {
  timing_.queue_seconds += seconds;
  if (kind_ == Kind::kSingle) chooser_->note_queue_time(way_, seconds);
}

void WayChooser::Passage::note_writing(double seconds) {
  timing_.blocking_seconds += seconds;
  // The single placements that wait now came, on average, halfway through.
  if (kind_ == Kind::kBatch)
    timing_.others_delay_seconds += seconds / 2 * static_cast<double>(chooser_->lane(Kind::kSingle).under_way);
}

void WayChooser::Passage::note_conflict() {
  ++timing_.conflicts;
  chooser_->lane(kind_).conflicts.add();
}

void WayChooser::Passage::leave(bool is_finished) {
  WayChooser* const chooser = std::exchange(chooser_, nullptr);
  if (chooser == nullptr) return;
  Lane& lane = chooser->lane(kind_);
  --lane.under_way;
  if (!ticket_) return;
  const std::scoped_lock lock(chooser->mutex_);
  is_finished ? lane.selector.finish(*ticket_, chooser->clock_.seconds(), timing_) : lane.selector.abandon();
}

}  // namespace berth
