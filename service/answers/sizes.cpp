#include "service/answers/sizes.h"

#include <fmt/core.h>

namespace berth::answers {
namespace {

constexpr float kHeadroom = 1.15F;
constexpr float kGrowth = 1.5F;
constexpr std::int64_t kMemoryStepMb = 512;
// Less memory is not worth a restart unless it comes to this share or below.
constexpr float kWorthShrinking = 0.75F;
constexpr float kOftenFlatOut = 0.1F;
constexpr float kMostlyFull = 0.5F;
constexpr float kIdleShare = 0.03F;
constexpr float kMostIdleCores = 0.5F;
constexpr float kMostIdleBytes = 100e3F;

std::int64_t rounded_up(float amount, std::int64_t step = 1) {
  return step * std::max<std::int64_t>(static_cast<std::int64_t>(std::ceil(amount / static_cast<float>(step))), 1);
}

// The hours in which it ran flat out may be from before it was last enlarged.
bool lacks_cpus(const SizeAdvice& advice) {
  return advice.need.flat_out >= kOftenFlatOut &&
         advice.need.cores * kHeadroom > static_cast<float>(advice.present.cpus);
}
bool lacks_memory(const SizeAdvice& advice) {
  return advice.need.memory_full >= kMostlyFull &&
         advice.need.memory_mb * kHeadroom > static_cast<float>(advice.present.memory_mb);
}

Flavor suggested_flavor(const SizeAdvice& advice) {
  const auto cpus = static_cast<float>(advice.present.cpus);
  const auto memory_mb = static_cast<float>(advice.present.memory_mb);
  Flavor flavor{
      lacks_cpus(advice) ? rounded_up(kGrowth * cpus) : rounded_up(std::min(kHeadroom * advice.need.cores, cpus)),
      advice.present.memory_mb};
  if (std::isnan(advice.need.memory_mb) || memory_mb == 0) return flavor;
  const std::int64_t enough = rounded_up(kHeadroom * advice.need.memory_mb, kMemoryStepMb);
  if (static_cast<float>(enough) <= kWorthShrinking * memory_mb) flavor.memory_mb = enough;
  if (lacks_memory(advice)) flavor.memory_mb = rounded_up(kGrowth * memory_mb, kMemoryStepMb);
  return flavor;
}

// A router or a file server may need next to no CPU.
bool is_idle(const SizeAdvice& advice, const DemandForecast& forecast) {
  const auto is_quiet = [&](Supply supply) {
    return !forecast.supplies[supply] || forecast.supplies[supply]->mean < kMostIdleBytes;
  };
  return advice.need.cores < std::min(kIdleShare * static_cast<float>(advice.present.cpus), kMostIdleCores) &&
         is_quiet(kNetworkSupply) && is_quiet(kDiskSupply);
}

std::optional<SizeAdvice> advise(const Consumer& consumer, const DemandForecast& forecast) {
  SizeAdvice advice{.workload = &consumer, .need = forecast.need};
  for (const Allocation& each : consumer.move ? consumer.move->source : consumer.allocations) {
    if (each.resource == kMemoryMb) advice.present.memory_mb += each.amount;
    if (each.resource != kVcpu && each.resource != kPcpu) continue;
    if (!advice.cpu_class.empty() && advice.cpu_class != each.resource) return std::nullopt;
    advice.cpu_class = each.resource;
    advice.present.cpus += each.amount;
  }
  if (advice.present.cpus == 0) return std::nullopt;
  advice.suggested = suggested_flavor(advice);
  const Flavor saved = advice.present - advice.suggested;
  if (is_idle(advice, forecast)) {
    advice.suggested.memory_mb = std::min(advice.suggested.memory_mb, advice.present.memory_mb);
    return advice;
  }
  if (saved.cpus == 0 && saved.memory_mb == 0) return std::nullopt;
  advice.verdict = saved.cpus < 0 || saved.memory_mb < 0 ? Verdict::kUndersized : Verdict::kOversized;
  return advice;
}

}  // namespace

std::string SizeAdvice::reason() const {
  std::string text =
      suggested.cpus > present.cpus
          ? fmt::format("In {:.0f} days it ran flat out in {:.0f}% of the hours", need.days, 100 * need.flat_out)
          : fmt::format("In {:.0f} days its busy hours wanted {:.2f} of its {} CPUs", need.days, need.cores,
                        present.cpus);
  if (suggested.memory_mb > present.memory_mb)
    return text + fmt::format(", and its memory was full in {:.0f}% of the hours.", 100 * need.memory_full);
  if (std::isnan(need.memory_mb)) return text + ". Its memory was not measured.";
  return text + fmt::format(", and it used at most {:.0f} of its {} MB.", need.memory_mb, present.memory_mb);
}

SizeSurvey survey_sizes(const Fleet& fleet, const std::function<bool(const Consumer&)>& keeps) {
  SizeSurvey survey;
  fleet.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    if (consumer->constraints().stopped || consumer->constraints().stands_in_for || (keeps && !keeps(*consumer)))
      return;
    const auto* forecast = fleet.forecasts().find(uuid);
    const bool is_known = forecast != nullptr && (*forecast)->need.days > 0;
    ++(is_known ? survey.judged : survey.unjudged);
    const auto advice = is_known ? advise(*consumer, **forecast) : std::nullopt;
    if (!advice) return;
    ++survey.counts[static_cast<std::size_t>(advice->verdict)];
    survey.freed += advice->present - advice->suggested;
    if (advice->verdict == Verdict::kIdle) survey.held_idle += advice->present;
    survey.advice.push_back(*advice);
  });
  return survey;
}

}  // namespace berth::answers
