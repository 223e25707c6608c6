#include "service/capacity/preemption.h"

#include "base/text.h"
#include "service/capacity/victims.h"
#include "service/input/workload.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

// By the victim's UUID: the newcomer's name.
const std::string kVictimDocuments = "victim";

std::string hold_key(const std::string& name) { return "preemption\n" + name; }

struct Preemption {
  Preemption(const Fleet& fleet, const std::string& key)
      : json(Json::parse(*fleet.document(kPreemptionDocuments, key))) {
    workload = read_workload(Field(json["workload"]));
    workload.name = key;
  }

  // Those that still hold something on its node.
  [[nodiscard]] std::vector<const Consumer*> victims(const Fleet& fleet) const {
    std::vector<const Consumer*> left;
    const Node* node = fleet.find_node(json["node"].text());
    for (const Json& each : json["victims"].items()) {
      const auto* found =
          node != nullptr ? node->consumers.find(Uuid::parse(each["uuid"].text()).value_or(Uuid())) : nullptr;
      if (found != nullptr) left.push_back(found->get());
    }
    return left;
  }

  Json json;
  Workload workload;
};

void update_hold(Transaction& transaction, const Preemption& waiting) {
  Hold hold = Hold::parse(waiting.json["claim"].dump());
  for (const Consumer* victim : waiting.victims(transaction.fleet())) {
    for (const Allocation& theirs : victim->allocations) {
      for (Allocation& wanted : hold.allocations) {
        if (wanted.provider == theirs.provider && wanted.resource == theirs.resource) wanted.amount -= theirs.amount;
      }
    }
  }
  std::erase_if(hold.allocations, [](const Allocation& each) { return each.amount <= 0; });
  const std::string key = hold_key(waiting.workload.name);
  const std::string* old = transaction.fleet().document(kHoldDocuments, key);
  if (std::string text = hold.text(); old == nullptr || *old != text)
    transaction.record(PutDocument{kHoldDocuments, key, Cow(std::move(text))});
}

void forget_preemption(Transaction& transaction, const Preemption& waiting) {
  for (const Json& victim : waiting.json["victims"].items())
    transaction.record(DropDocument{kVictimDocuments, victim["uuid"].text()});
  transaction.record(DropDocument{kHoldDocuments, hold_key(waiting.workload.name)});
  transaction.record(DropDocument{kPreemptionDocuments, waiting.workload.name});
}

Decision decision_of(const Preemption& waiting, const Chain& chain) {
  Decision decision{.chain = chain.shared_from_this(),
                    .name = waiting.workload.name,
                    .uuid = Uuid::parse(waiting.json["uuid"].text()).value_or(Uuid()),
                    .workload_class = waiting.workload.workload_class,
                    .options = {{waiting.json["node"].text()}},
                    .expires_at = waiting.json["expires_at"].integer()};
  for (const Json& victim : waiting.json["victims"].items()) decision.victims.push_back(victim["name"].text());
  return decision;
}

// On its own node if the chain still admits it there, or else on any.
std::optional<NodeId> node_for(const Fleet& freed, const Chain& chain, const Preemption& waiting) {
  Evaluation evaluation(freed, chain, waiting.workload);
  if (const Node* own = freed.find_node(waiting.json["node"].text()); own != nullptr && evaluation.admits(own->id))
    return own->id;
  const Ranking ranking = evaluation.rank({});
  return ranking.best.empty() ? std::nullopt : std::optional(ranking.best[0].id);
}

}  // namespace

bool is_promised(const Fleet& fleet, const Uuid& victim) {
  return !fleet.documents(kVictimDocuments).empty() && fleet.document(kVictimDocuments, victim.text()) != nullptr;
}

std::optional<Decision> preempt(Transaction& transaction, const Chain& chain, const Workload& workload,
                                const std::string& body, Timestamp expires_at) {
  const Fleet& fleet = transaction.fleet();
  const auto eviction =
      workload.constraints.reservation.empty() ? choose_victims(fleet, chain, workload) : std::nullopt;
  if (!eviction) return std::nullopt;
  const Consumer newcomer = new_consumer(workload);
  const std::string name = newcomer.display_name();
  const std::string node = fleet.node(eviction->node).root().name;
  Fleet without = fleet;
  for (const Consumer* victim : eviction->victims) without.apply(DropConsumer{victim->uuid});
  const Hold claim{fit(without, without.node(eviction->node), workload, chain)};
  transaction.record(PutDocument{
      kPreemptionDocuments, name, Cow(json_object([&](JsonWriter& out) {
        out.field("uuid", newcomer.uuid).field("node", node).field("chain", chain.name).field("expires_at", expires_at);
        out.key("workload").raw(body).key("claim").raw(claim.text()).array("victims", [&] {
          for (const Consumer* victim : eviction->victims)
            out.object([&] { out.field("name", victim->display_name()).field("uuid", victim->uuid); });
        });
      }))});
  for (const Consumer* victim : eviction->victims) {
    transaction.record(PutDocument{kVictimDocuments, victim->uuid.text(), Cow(name)});
    transaction.events().add("victim_named", fleet, *victim, [&](JsonWriter& out) { out.field("subject", name); });
  }
  const Preemption waiting(fleet, name);
  update_hold(transaction, waiting);
  transaction.events().add("preempting", [&](JsonWriter& out) { out.field("workload", name).field("node", node); });
  return decision_of(waiting, chain);
}

std::optional<Decision> pending_preemption(const Fleet& fleet, const Chain& chain, const Workload& workload) {
  if (fleet.document(kPreemptionDocuments, workload.name) == nullptr) return std::nullopt;
  const Preemption waiting(fleet, workload.name);
  if (waiting.workload != workload) {
    throw Error(Fault::kConflict,
                fmt::format("name: {} is taken by a workload with another body.", quote(workload.name)),
                "berth.name_taken");
  }
  return decision_of(waiting, chain);
}

void advance_preemption(Transaction& transaction, const Config& config, const std::string& name) {
  const Fleet& fleet = transaction.fleet();
  if (fleet.document(kPreemptionDocuments, name) == nullptr) return;
  const Preemption waiting(fleet, name);
  if (fleet.find_consumer(name) != nullptr) return void(cancel_preemption(transaction, name, "its name was taken"));
  Fleet freed = fleet;
  freed.apply(DropDocument{kHoldDocuments, hold_key(name)});
  const Chain& chain =
      config.chain(config.chains.contains(waiting.json["chain"].text()) ? waiting.json["chain"].text() : "");
  const auto node = waiting.victims(fleet).empty() ? node_for(freed, chain, waiting) : std::nullopt;
  if (!node) {
    const bool is_late = transaction.settled_now() >= waiting.json["expires_at"].integer();
    return is_late ? void(cancel_preemption(transaction, name, "its time passed")) : update_hold(transaction, waiting);
  }
  forget_preemption(transaction, waiting);
  Consumer consumer = new_consumer(waiting.workload);
  consumer.uuid = decision_of(waiting, chain).uuid;
  consumer.allocations = fit(fleet, fleet.node(*node), waiting.workload, chain);
  transaction.write_consumer(std::move(consumer));
}

void note_victim(Transaction& transaction, const Config& config, const Uuid& victim) {
  if (const std::string* name = transaction.fleet().document(kVictimDocuments, victim.text()))
    advance_preemption(transaction, config, std::string(*name));
}

bool cancel_preemption(Transaction& transaction, const std::string& name, std::string_view why) {
  if (transaction.fleet().document(kPreemptionDocuments, name) == nullptr) return false;
  const Preemption waiting(transaction.fleet(), name);
  forget_preemption(transaction, waiting);
  transaction.events().add("preemption_ended", [&](JsonWriter& out) {
    out.field("workload", waiting.workload.name).field("node", waiting.json["node"]).field("detail", why);
  });
  return true;
}

}  // namespace berth
