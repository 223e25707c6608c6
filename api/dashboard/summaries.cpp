// The fleet at a glance, who hurts whom on a node, and what a plan would change.
#include <set>

#include "api/route.h"
#include "api/v1/listing.h"
#include "api/v1/workload_json.h"
#include "base/clock.h"
#include "service/ledger/lookup.h"
#include "service/plans/application.h"
#include "service/scheduler/moves.h"
#include "service/slowdown/survey.h"

namespace berth::dashboard {
namespace {

constexpr std::size_t kMostInvolved = 100;
constexpr std::size_t kMostPreviewedNodes = 200;

Survey survey_of(const Call& call, const Fleet& fleet) {
  return {fleet, call.config->chain().indexes, call.service.telemetry(),
          precise_unix_time() - call.config->telemetry.expiry_seconds};
}

// One that is on its way here, or stands in for one that has left, is counted on another node too.
bool is_second_home(const Fleet& fleet, const Node& node, const Consumer& workload) {
  return workload.constraints().stands_in_for ||
         (workload.move && node_holding(fleet, workload.move->source).id != node.id);
}

float busy_cores_of(const Resident& resident) {
  const Tenant* tenant = resident.occupant.tenant;
  return tenant != nullptr && tenant->forecast->is_own ? tenant->busy_cores : 0;
}

float cores_at_peak(const Node& node, const Resident& resident) {
  const Tenant* tenant = resident.occupant.tenant;
  return tenant != nullptr ? tenant->cpus * unpack_share(tenant->forecast->use[busiest_hour(*node.demand)]) : 0;
}

void write_summary(JsonWriter& out, Survey& survey, const Node& node) {
  const Provider& root = node.root();
  const std::vector<Resident> residents = survey.residents(node);
  out.field("name", root.name).field("zone", root.zone).field("enabled", !root.has_trait(kDisabledTrait));
  out.field("workloads", residents.size()).field("use", static_cast<float>(fullest_share(node)));
  out.field("second_homes", std::ranges::count_if(residents, [&](const Resident& each) {
              return is_second_home(survey.fleet(), node, *each.workload);
            }));
  out.field("unknown", std::ranges::count(residents, SlowdownSource::kUnknown,
                                          [](const Resident& each) { return each.slowdown.source; }));
  const auto busiest = std::ranges::max_element(residents, {}, busy_cores_of);
  busiest != residents.end() && busy_cores_of(*busiest) > 0 ? out.field("busiest", busiest->workload->display_name())
                                                            : out.key("busiest").null();
  float sum = 0;
  Slowdown worst{NAN};
  const Resident* unhappiest = nullptr;
  const auto severity = [](const Slowdown& each) {
    return std::pair(each.value, each.source != SlowdownSource::kUnknown);
  };
  const auto unhappiness = [](const Resident& each) { return std::pair(each.misses_objective(), each.points_lost); };
  for (const Resident& resident : residents) {
    sum += resident.slowdown.value;
    if (std::isnan(worst.value) || severity(resident.slowdown) > severity(worst)) worst = resident.slowdown;
    if (std::isnan(resident.qoe)) continue;
    if (unhappiest == nullptr || unhappiness(resident) > unhappiness(*unhappiest)) unhappiest = &resident;
  }
  out.field("mean_slowdown", residents.empty() ? NAN : sum / static_cast<float>(residents.size()));
  out.field("worst_slowdown", worst.value).field("slowdown_source", describe(worst.source));
  out.field("demand", load_share(node)).field("scarcest", Symbol(scarcest_resource(node)));
  out.field("demand_now", present_load_share(survey.fleet(), node)).field("cores", shared_cores(node));
  out.field("demand_peak",
            is_measured(node) ? node.demand->runnable.mean[busiest_hour(*node.demand)] / shared_cores(node) : NAN);
  out.field("guessed", std::ranges::count_if(residents, [&](const Resident& each) {
              return each.occupant.tenant != nullptr &&
                     demand_source(survey.fleet(), *each.occupant.tenant) == "typical";
            }));
  const Timestamp last_sample = node.demand ? std::min(node.demand->evidence.last_sample, unix_time()) : 0;
  last_sample > 0 ? out.field("last_sample", last_sample) : out.key("last_sample").null();
  for (const Supply supply : kSupplies) out.field(kSupplyNames[supply], supply_share(node, supply));
  out.field("worst_qoe", unhappiest != nullptr ? unhappiest->qoe : NAN);
  out.field("points_lost", unhappiest != nullptr ? unhappiest->points_lost : NAN);
  out.field("missed_objectives", std::ranges::count_if(residents, &Resident::misses_objective));
}

Outcome get_overview(Call& call) {
  Survey survey = survey_of(call, call.fleet());
  return listed_nodes(call, [&](JsonWriter& out, const Node& node) { write_summary(out, survey, node); });
}

void write_resident(JsonWriter& out, const Resident& resident, float inflicts) {
  const Consumer& workload = *resident.workload;
  const Tenant* tenant = resident.occupant.tenant;
  out.field("name", workload.display_name()).field("uuid", workload.uuid).field("class", workload.workload_class);
  out.field("vcpus", resident.occupant.cohort.vcpus).field("inflicts", inflicts);
  out.field("demand", tenant != nullptr ? tenant->busy_cores : NAN);
  v1::write_slowdown(out, resident.slowdown);
  out.field("qoe", resident.qoe);
  resident.qoe_source.empty() ? out.key("qoe_source").null() : out.field("qoe_source", resident.qoe_source);
  out.field("objective", resident.objective.bound > 0 ? resident.objective.bound : NAN);
  out.field("misses_objective", resident.misses_objective());
}

// Among all the residents, not only those that are shown.
void write_culprit(JsonWriter& out, Survey& survey, const Node& node, const Resident& sufferer,
                   std::span<const Resident> all) {
  const Resident* culprit = nullptr;
  float most = 0;
  for (const Resident& each : all) {
    const float harm =
        each.workload != sufferer.workload ? survey.model().harm(node, sufferer.occupant, each.occupant) : 0;
    if (harm > most) std::tie(culprit, most) = std::pair(&each, harm);
  }
  culprit != nullptr ? out.field("hurt_most_by", culprit->workload->display_name()) : out.key("hurt_most_by").null();
  out.field("hurt_by", most);
}

Outcome get_interference(Call& call) {
  const Node& node = require_node(call.fleet(), call.arguments[0]);
  Survey survey = survey_of(call, call.fleet());
  std::vector<std::pair<Resident, float>> shown;
  const std::vector<Resident> all = survey.residents(node);
  shown.reserve(all.size());
  for (const Resident& each : all) shown.emplace_back(each, survey.inflicted(node, each.occupant));
  const std::size_t total = shown.size();
  // The most slowed, and those that make the node's peak, are shown whatever else is.
  auto rest = shown.begin();
  const auto take = [&](std::size_t count, const auto& key) {
    std::ranges::stable_sort(rest, shown.end(), std::greater(), key);
    rest += std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(count), shown.end() - rest);
  };
  const auto involvement = [&](const auto& each) {
    return std::tuple(each.first.slowdown.value + each.second, cores_at_peak(node, each.first),
                      busy_cores_of(each.first));
  };
  take(kMostInvolved / 4,
       [](const auto& each) { return std::pair(each.first.misses_objective(), each.first.slowdown.value); });
  take(kMostInvolved / 4, [&](const auto& each) { return cores_at_peak(node, each.first); });
  take(kMostInvolved / 2, involvement);
  shown.erase(rest, shown.end());
  std::ranges::stable_sort(shown, std::greater(), involvement);
  return json_response(200, [&](JsonWriter& out) {
    out.object("node", [&] { write_summary(out, survey, node); });
    out.field("total", total).array("workloads", [&] {
      for (const auto& each : shown) {
        out.object([&] {
          write_resident(out, each.first, each.second);
          if (const Tenant* tenant = each.first.occupant.tenant)
            out.field("demand_source", demand_source(call.fleet(), *tenant))
                .field("demand_at_peak", cores_at_peak(node, each.first));
          out.field("second_home", is_second_home(call.fleet(), node, *each.first.workload));
          write_culprit(out, survey, node, each.first, all);
        });
      }
    });
    out.array("harm", [&] {
      for (const auto& row : shown) {
        out.array([&] {
          for (const auto& column : shown)
            out.value(&row == &column ? NAN : survey.model().harm(node, row.first.occupant, column.first.occupant));
        });
      }
    });
  });
}

void write_state(JsonWriter& out, std::string_view key, const Call& call, const Fleet& fleet,
                 const std::set<std::string>& nodes) {
  Survey survey = survey_of(call, fleet);
  out.object(key, [&] {
    out.field("mean_slowdown", mean_slowdown(fleet, call.config->chain().indexes)).array("nodes", [&] {
      for (const auto& name : nodes) out.object([&] { write_summary(out, survey, require_node(fleet, name)); });
    });
  });
}

Outcome get_preview(Call& call) {
  return call.rehearse([&](Transaction& transaction) {
    const StoredPlan stored =
        apply_stored_plan(transaction, *call.config, {.plan_id = call.arguments[0], .forces = true}).stored;
    std::set<std::string> touched;
    for (const PlannedMove& move : stored.plan.moves) {
      if (touched.size() + 2 <= kMostPreviewedNodes) touched.insert({move.from, move.to});
    }
    return json_response(200, [&](JsonWriter& out) {
      write_state(out, "before", call, call.fleet(), touched);
      write_state(out, "after", call, transaction.fleet(), touched);
    });
  });
}

const RouteRegistration kSummaryRoutes{
    {"GET", "/v1/overview", get_overview, kRead, kSlow, "List each node's use, slowdown and QoE", kNodeListParameters,
     "", "Overview"},
    {"GET", "/v1/nodes/{name}/interference", get_interference, kRead, kSlow, "Show who slows whom on a node", "", "",
     "Interference"},
    {"GET", "/v1/plans/{id}/preview", get_preview, kRead, kSlow, "Show a plan's nodes now, and once it is applied", "",
     "", "PlanPreview"},
};

}  // namespace
}  // namespace berth::dashboard
