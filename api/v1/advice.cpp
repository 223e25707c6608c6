// What should change: workloads' sizes, and allocation ratios.
#include "api/route.h"
#include "api/v1/listing.h"
#include "api/v1/paging.h"
#include "models/demand/need.h"
#include "service/answers/ratios.h"
#include "service/answers/sizes.h"

namespace berth::v1 {
namespace {

using answers::kVerdictNames;
using answers::SizeAdvice;

void write_flavor(JsonWriter& out, std::string_view key, const answers::Flavor& flavor, const Symbol& cpus = kVcpu) {
  out.object(key, [&] { out.field(cpus, flavor.cpus).field(kMemoryMb, flavor.memory_mb); });
}

void write_advice(JsonWriter& out, const Fleet& fleet, const SizeAdvice& advice) {
  const Consumer& workload = *advice.workload;
  out.field("name", workload.display_name()).field("uuid", workload.uuid).field("project", workload.project);
  out.field("node", node_name_of(fleet, workload))
      .field("verdict", kVerdictNames[static_cast<std::size_t>(advice.verdict)]);
  write_flavor(out, "resources", advice.present, advice.cpu_class);
  write_flavor(out, "suggested", advice.suggested, advice.cpu_class);
  write_flavor(out, "frees", advice.present - advice.suggested, advice.cpu_class);
  out.field("days", advice.need.days).field("cores", advice.need.cores).field("memory_mb", advice.need.memory_mb);
  out.field("reason", advice.reason());
}

Outcome list_sizes(Call& call) {
  const Fleet& fleet = call.fleet();
  const std::string verdict = lower(call.parameter("verdict").value_or(""));
  if (!verdict.empty() && std::ranges::count(kVerdictNames, verdict) == 0)
    invalid("verdict: {} is none of idle, oversized and undersized.", quote(verdict));
  answers::SizeSurvey survey = answers::survey_sizes(fleet, workload_test(call));
  std::erase_if(survey.advice, [&](const SizeAdvice& each) {
    return !verdict.empty() && kVerdictNames[static_cast<std::size_t>(each.verdict)] != verdict;
  });
  const Slice page = slice_of(call, survey.advice.size());
  std::ranges::partial_sort(survey.advice, survey.advice.begin() + static_cast<std::ptrdiff_t>(page.end), {},
                            [](const SizeAdvice& each) {
                              const answers::Flavor change = each.present - each.suggested;
                              return std::tuple(-std::abs(change.cpus), -std::abs(change.memory_mb),
                                                std::string_view(each.workload->name), each.workload);
                            });
  return json_response(200, [&](JsonWriter& out) {
    page.write(out, "workloads", [&](std::size_t at) { write_advice(out, fleet, survey.advice[at]); });
    out.field("judged", survey.judged)
        .field("too_little_history", survey.unjudged)
        .field("days_needed", demand::kDaysForNeed);
    out.object("counts", [&] {
      for (std::size_t at = 0; at < kVerdictNames.size(); ++at) out.field(kVerdictNames[at], survey.counts[at]);
    });
    write_flavor(out, "frees", survey.freed);
    write_flavor(out, "held_by_idle", survey.held_idle);
  });
}

Outcome list_ratios(Call& call) {
  const double max_slowdown = call.number("max_slowdown", {1.1, 1.001, 10});
  return json_response(200, [&](JsonWriter& out) {
    const auto write_ratio = [&](const Symbol& resource, const answers::Ratio& ratio) {
      out.object(resource, [&] {
        out.field("configured", ratio.configured).field("claimed", ratio.claimed).field("advised", ratio.advised);
      });
    };
    out.field("max_slowdown", max_slowdown).array("ratios", [&] {
      for (const answers::PoolRatios& pool : answers::advise_ratios(call.fleet(), static_cast<float>(max_slowdown))) {
        out.object([&] {
          out.field("zone", Symbol(pool.zone)).field("type", Symbol(pool.type));
          out.field("nodes", pool.nodes).field("measured", pool.measured);
          write_ratio(kVcpu, pool.cpu);
          write_ratio(kMemoryMb, pool.memory);
        });
      }
    });
  });
}

const RouteRegistration kAdviceRoutes{
    {"GET", "/v1/advice/sizes", list_sizes, kRead, kSlow, "List idle, oversized and undersized workloads",
     "limit,marker,verdict,class,project,zone,label,name", "", "SizeAdvice"},
    {"GET", "/v1/advice/ratios", list_ratios, kRead, kSlow, "Advise allocation ratios", "max_slowdown", "",
     "RatioAdvice"},
};

}  // namespace
}  // namespace berth::v1
