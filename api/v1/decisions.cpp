// Recent decisions and refusals.
#include "api/route.h"
#include "api/v1/decision_json.h"
#include "api/v1/listing.h"
#include "api/v1/paging.h"
#include "base/encoding.h"
#include "service/placing/placer.h"
#include "service/scheduler/explanations.h"

namespace berth::v1 {
namespace {

void write_entry_head(JsonWriter& out, const DecisionLog::Entry& entry) {
  out.field("request_id", "req-" + entry.request.text()).field("time", entry.time).field("dry_run", entry.dry_run);
  out.field("outcome", entry.decisions->front().is_refusal() ? "refused" : "placed");
}

void write_entry_summary(JsonWriter& out, const DecisionLog::Entry& entry) {
  const Decision& first = entry.decisions->front();
  write_entry_head(out, entry);
  out.field("workloads", entry.decisions->size()).field("name", first.name).field("class", first.workload_class);
  first.is_refusal() ? out.key("node").null() : out.field("node", first.options.front().node);
}

std::function<bool(const DecisionLog::Entry&)> wanted_entries(const Call& call) {
  const auto outcome = call.parameter("outcome");
  if (outcome && *outcome != "placed" && *outcome != "refused")
    invalid("outcome: {} is neither placed nor refused.", quote(*outcome));
  const auto dry_run = call.parameter("dry_run") ? std::optional(call.flag("dry_run")) : std::nullopt;
  return [outcome, dry_run, part = lower(call.parameter("name").value_or(""))](const DecisionLog::Entry& entry) {
    return (!outcome || entry.decisions->front().is_refusal() == (*outcome == "refused")) &&
           (!dry_run || entry.dry_run == *dry_run) &&
           std::ranges::any_of(*entry.decisions, [&](const Decision& each) { return has_part(each.name, part); });
  };
}

Outcome list_decisions(Call& call) {
  const std::string_view marker = call.parameter("marker").value_or("");
  const auto before = marker.empty() ? std::optional(INT64_MAX) : parse_integer(marker);
  if (!before) invalid("marker: {} is not the `next` of a page.", quote(marker));
  const auto is_wanted = wanted_entries(call);
  // Placements wait for the log meanwhile.
  constexpr std::size_t kLargestPage = 1000;
  std::size_t room = std::min(page_limit(call), kLargestPage);
  return json_response(200, [&](JsonWriter& out) {
    std::int64_t last = 0;
    bool has_more = false;
    out.array("decisions", [&] {
      call.service.placer().decisions().scan_back(*before, [&](const DecisionLog::Entry& entry) {
        if (!is_wanted(entry)) return true;
        has_more = room-- == 0;
        if (has_more) return false;
        out.object([&] { write_entry_summary(out, entry); });
        last = entry.serial;
        return true;
      });
    });
    has_more ? out.field("next", std::to_string(last)) : out.key("next").null();
  });
}

Outcome get_decision(Call& call) {
  const std::string_view text = call.arguments[0];
  const auto id = Uuid::parse(text.substr(text.starts_with("req-") ? 4 : 0));
  auto entry = id ? call.service.placer().decisions().find(*id) : std::nullopt;
  if (id && !entry) entry = decisions_in_feed(call.fleet(), *id);
  if (!entry) fail(Fault::kNotFound, "No recent decision has the request id {}.", quote(text));
  const Decision& first = entry->decisions->front();
  return json_response(200, [&](JsonWriter& out) {
    write_entry_head(out, *entry);
    if (!entry->body.empty()) out.field("request", Json::parse(decode_text(entry->body)));
    if (first.is_refusal()) {
      write_refusal(out.field("detail", refusal_in_words(first)), first);
      write_explanation(out, first);
    } else if (entry->decisions->size() == 1) {
      write_decision(out, first, {.explanation = true});
    } else {
      write_batch(out, *entry->decisions, {.explanation = true});
    }
  });
}

const RouteRegistration kDecisionRoutes{
    {"GET", "/v1/decisions", list_decisions, kRead, kSlow, "List recent decisions and refusals, newest first",
     "limit,marker,outcome,dry_run,name", "", "DecisionList"},
    {"GET", "/v1/decisions/{request_id}", get_decision, kRead, kSlow, "Explain a recent decision or refusal", "", "",
     "Decision"},
};

}  // namespace
}  // namespace berth::v1
