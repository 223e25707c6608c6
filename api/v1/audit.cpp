// Finds allocations whose consumers no longer exist.
#include <set>

#include "api/route.h"
#include "base/clock.h"
#include "base/text.h"
#include "service/input/field.h"
#include "service/ledger/migrations.h"

namespace berth::v1 {
namespace {

constexpr std::int64_t kDefaultGraceSeconds = 3600;

struct Findings {
  std::size_t live = 0;
  std::vector<Cow<Consumer>> leaked;
  std::vector<Cow<Consumer>> spared;
};

// A consumer written after `cutoff` may be newer than the caller's list.
Findings find_leaks(const Fleet& fleet, const std::set<Uuid>& live, Timestamp cutoff) {
  Findings findings;
  fleet.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    if (live.contains(uuid)) {
      ++findings.live;
    } else {
      (consumer->updated_at > cutoff ? findings.spared : findings.leaked).push_back(consumer);
    }
  });
  return findings;
}

void write_suspect(JsonWriter& out, const Fleet& fleet, const Consumer& consumer) {
  out.field("uuid", consumer.uuid).field("name", consumer.display_name()).field("project", consumer.project);
  out.field("updated_at", consumer.updated_at).array("allocations", [&] {
    for (const auto& held : consumer.allocations) {
      out.object([&] {
        out.field("provider", fleet.provider(held.provider)->name);
        out.field("resource", held.resource).field("amount", held.amount);
      });
    }
  });
}

Response audit_response(const Fleet& fleet, const Findings& findings, bool deleted) {
  return json_response(200, [&](JsonWriter& out) {
    const auto list = [&](std::string_view key, const std::vector<Cow<Consumer>>& consumers) {
      out.array(key, [&] {
        for (const auto& consumer : consumers) out.object([&] { write_suspect(out, fleet, *consumer); });
      });
    };
    out.field("live", findings.live).field("deleted", deleted ? findings.leaked.size() : 0);
    list("leaked", findings.leaked);
    list("spared", findings.spared);
  });
}

Outcome post_audit(Call& call) {
  const Json json = call.json();
  const Field body(json);
  body.allow({"consumers", "grace_seconds", "delete", "force"});
  const auto is_set = [&](std::string_view key) { return body.find(key) && body.at(key).flag(); };
  std::set<Uuid> live;
  for (const Field& item : body.at("consumers").items(Json::kMaxValues)) {
    const Consumer* known = call.fleet().find_consumer(item.text());
    live.insert(known != nullptr ? known->uuid : item.uuid());
  }
  const auto grace = body.find("grace_seconds");
  const Timestamp cutoff = unix_time() - (grace ? grace->integer(0) : kDefaultGraceSeconds);
  if (!is_set("delete")) return audit_response(call.fleet(), find_leaks(call.fleet(), live, cutoff), false);
  return WriteJob([live = std::move(live), cutoff, force = is_set("force")](Transaction& transaction) {
    const Findings findings = find_leaks(transaction.fleet(), live, cutoff);
    if (findings.live == 0 && !findings.leaked.empty() && !force) {
      invalid("consumers: the list is empty or names nothing in the ledger. To delete {} all the same, set force.",
              findings.leaked.size());
    }
    for (const auto& consumer : findings.leaked) release(transaction, *consumer);
    return audit_response(transaction.fleet(), findings, true);
  });
}

const RouteRegistration kAuditRoutes{
    {"POST", "/v1/audit", post_audit, kAdmin, kBulk, "List allocations whose consumers are gone", "", "AuditRequest",
     "Audit"},
};

}  // namespace
}  // namespace berth::v1
