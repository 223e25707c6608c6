// One run of IADA's experiment: recorded applications on equal hosts, moved by the real planner.
#pragma once

#include "models/iada/profile.h"
#include "models/iada/thresholds.h"
#include "service/planner/plan.h"

namespace berth::sim {

// The paper makes no two decisions within 20 s.
inline constexpr std::size_t kStepSeconds = 20;
inline constexpr std::size_t kSegments = 4;

// When applications are classified and a plan is made. All start from round robin.
enum class Timing : std::uint8_t { kNever, kOnce, kEachSegment, kAtChanges };
struct Schedule {
  std::string_view name;
  Timing timing = Timing::kNever;
};
inline constexpr std::array<Schedule, 4> kSchedules{{{"EVEN", Timing::kNever},
                                                     {"CIAPA", Timing::kOnce},
                                                     {"Segmented", Timing::kEachSegment},
                                                     {"IADA", Timing::kAtChanges}}};

struct Setup {
  std::vector<Series> traces;  // A row a second.
  std::optional<iada::Classifier> classifier;
  std::size_t per_host = 0;
  std::size_t spare_slots = 0;  // A move holds both of its ends, so a full fleet could make none.
  std::size_t migration_s = 0;
  std::size_t plan_spacing_s = 0;
  std::vector<double> queue_limits;
  PlanRequest request;
  std::size_t steps = 0;
  std::shared_ptr<const Chain> chain;

  [[nodiscard]] const iada::Classifier* model() const { return classifier ? &*classifier : nullptr; }
};

struct Moment {
  Levels truth{};        // During the step.
  Levels seen{};         // What the profiler says at its end.
  bool changed = false;  // It would ask for a plan.
  iada::Use use{};
  double requests = 0;  // They follow its use, and are 1 on average.
};
using Timeline = std::vector<Moment>;

// One for each trace, which all the applications that replay it share.
std::vector<Timeline> follow_traces(const Setup& setup);

struct TrialOutcome {
  double slowdown = 0;     // The mean over applications and time.
  double paper_score = 0;  // Eq. 2, the mean over hosts and time.
  double plans = 0;        // With moves.
  double moves = 0;
  std::vector<double> response_times;  // For each of the queue limits, the mean over requests.
};

// The same seed gives the same applications, whatever the timing.
TrialOutcome run_trial(const Setup& setup, const std::vector<Timeline>& timelines, std::size_t hosts, Timing timing,
                       std::uint64_t seed);

}  // namespace berth::sim
