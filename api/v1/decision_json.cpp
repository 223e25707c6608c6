#include "api/v1/decision_json.h"

#include "api/v1/workload_json.h"
#include "base/text.h"

namespace berth::v1 {
namespace {

void write_funnel(JsonWriter& out, const Decision& decision) {
  out.array("funnel", [&] {
    int left = decision.considered;
    for (std::size_t step = 0; step < decision.removed.size(); ++step) {
      const int removed = decision.removed[step];
      if (step == decision.chain->filters.size() && removed == 0) break;
      left -= removed;
      out.object(
          [&] { out.field("filter", funnel_step_name(decision, step)).field("removed", removed).field("left", left); });
    }
  });
}

void write_weighers(JsonWriter& out, const Chain& chain, const std::vector<float>& parts) {
  out.object("weighers", [&] {
    for (std::size_t at = 0; at < parts.size() / 2; ++at) {
      out.field(chain.weighers[at].name, parts[2 * at]);
      if (const float rebate = parts[(2 * at) + 1]; rebate != 0) out.field(chain.weighers[at].name + ".rebate", rebate);
    }
  });
}

}  // namespace

void write_placement(JsonWriter& out, const Decision& decision) {
  out.field("name", decision.name).field("uuid", decision.uuid).field("node", decision.options.front().node);
  write_slowdown(out, decision.slowdown);
  out.array("alternates", [&] {
    const std::size_t end = std::min(decision.options.size(), decision.chain->alternates + 1);
    for (std::size_t at = 1; at < end; ++at) out.value(decision.options[at].node);
  });
  if (!decision.victims.empty()) out.field("victims", decision.victims).field("expires_at", decision.expires_at);
  if (decision.best_effort) out.field("best_effort", true);
  if (!decision.notes.empty()) out.field("notes", decision.notes);
}

void write_explanation(JsonWriter& out, const Decision& decision) {
  out.object("explain", [&] {
    out.field("chain", decision.chain->name).field("considered", decision.considered);
    write_funnel(out, decision);
    if (!decision.notes.empty()) out.field("notes", decision.notes);
    out.array("nodes", [&] {
      for (const auto& option : decision.options) {
        out.object([&] {
          write_weighers(out.field("node", option.node).field("cost", option.cost), *decision.chain, option.parts);
        });
      }
    });
  });
}

void write_decision(JsonWriter& out, const Decision& decision, Detail detail) {
  write_placement(out, decision);
  if (detail.providers) FieldWriter{&out}.unless_empty("allocations", decision.providers);
  if (detail.explanation) write_explanation(out, decision);
}

void write_batch(JsonWriter& out, std::span<const Decision> decisions, Detail detail) {
  out.array("placements", [&] {
    for (const auto& decision : decisions) out.object([&] { write_decision(out, decision, detail); });
  });
}

void write_refusal(JsonWriter& out, const Decision& decision) {
  if (!decision.name.empty()) out.field("workload", decision.name);
  write_funnel(out, decision);
  if (const auto& nearest = decision.nearest) {
    out.object("nearest", [&] {
      out.field("node", nearest->node).field("filter", nearest->filter).field("reason", nearest->reason);
    });
  } else {
    out.key("nearest").null();
  }
}

Response refusal_response(const Decision& decision, std::string_view request_id) {
  const auto add_fields = [&](JsonWriter& out) { write_refusal(out, decision); };
  return problem_response({409, refusal_in_words(decision), "berth.no_valid_host", add_fields}, request_id);
}

}  // namespace berth::v1
