#include "service/capacity/preemption.h"

#include "base/text.h"
#include "service/capacity/victims.h"
#include "service/input/workload.h"
#include "service/scheduler/chain.h"
#include "service/scheduler/rehearsal.h"
#include "service/scheduler/scheduler.h"

namespace berth {

void json_fields(const auto& field, ConstOrNot<Preemption> auto& each) {
  field("uuid", each.uuid);
  field("node", each.node);
  field("chain", each.chain);
  field("expires_at", each.expires_at);
  field("workload", each.body);
  field("claim", each.claim);
  field("victims", each.victims);
}

const Table<Preemption> kPreemptions("preemption", [](const std::string& name, std::string_view text) {
  auto waiting = from_json_text<Preemption>(text);
  waiting.workload = read_workload(Field(waiting.body));
  waiting.workload.name = name;
  return waiting;
});

namespace {

// By the victim's UUID: the newcomer's name.
const std::string kVictimDocuments = "victim";

std::string hold_key(const std::string& name) { return "preemption\n" + name; }

// The victims that still hold something on its node.
std::vector<const Consumer*> victims_left(const Fleet& fleet, const Preemption& waiting) {
  std::vector<const Consumer*> left;
  const Node* node = fleet.find_node(waiting.node);
  for (const auto& victim : waiting.victims) {
    if (const auto* found = node != nullptr ? node->consumers.find(victim.uuid) : nullptr) left.push_back(found->get());
  }
  return left;
}

void update_hold(Transaction& transaction, const Preemption& waiting) {
  Hold hold = waiting.claim;
  for (const Consumer* victim : victims_left(transaction.fleet(), waiting)) {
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
  for (const auto& victim : waiting.victims) transaction.record(DropDocument{kVictimDocuments, victim.uuid.text()});
  transaction.record(DropDocument{kHoldDocuments, hold_key(waiting.workload.name)});
  kPreemptions.drop(transaction, waiting.workload.name);
}

Decision decision_of(const Preemption& waiting, const Chain& chain) {
  Decision decision{.chain = chain.shared_from_this(),
                    .name = waiting.workload.name,
                    .uuid = waiting.uuid,
                    .workload_class = waiting.workload.workload_class,
                    .options = {{waiting.node}},
                    .expires_at = waiting.expires_at};
  for (const auto& victim : waiting.victims) decision.victims.push_back(victim.name);
  return decision;
}

// On its own node if the chain still admits it there, or else on any.
std::optional<NodeId> node_for(const Fleet& freed, const Chain& chain, const Preemption& waiting) {
  Evaluation evaluation(freed, chain, waiting.workload);
  if (const Node* own = freed.find_node(waiting.node); own != nullptr && evaluation.admits(own->id)) return own->id;
  const Ranking ranking = evaluation.rank({});
  return ranking.best.empty() ? std::nullopt : std::optional(ranking.best[0].id);
}

}  // namespace

bool is_promised(const Fleet& fleet, const Uuid& victim) {
  return !fleet.documents(kVictimDocuments).empty() && fleet.document(kVictimDocuments, victim.text()) != nullptr;
}

Foresight foresee_preemption(const Fleet& fleet, const Chain& chain, const Workload& workload) {
  if (!workload.constraints.reservation.empty() || !Evaluation(fleet, chain, workload).rank({}).best.empty()) return {};
  const auto eviction = choose_victims(fleet, chain, workload, open_nodes(fleet));
  return eviction ? Foresight{fleet.node(eviction->node).root().uuid, eviction->victims.size()}
                  : Foresight{.is_hopeless = true};
}

std::optional<Decision> preempt(Transaction& transaction, const Chain& chain, const Workload& workload,
                                const std::string& body, Timestamp expires_at, const Foresight& foresight) {
  const Fleet& fleet = transaction.fleet();
  if (!workload.constraints.reservation.empty() || foresight.is_hopeless) return std::nullopt;
  NodeSet foreseen;
  if (const Node* node = fleet.tree_of(foresight.node)) foreseen.insert(node->id);
  auto eviction = choose_victims(fleet, chain, workload, foreseen);
  if (!eviction || eviction->victims.size() > foresight.victims) {
    if (foresight.may_retry) throw Rehearsal::Overtaken();
    eviction = choose_victims(fleet, chain, workload, open_nodes(fleet));
  }
  if (!eviction) return std::nullopt;
  const Consumer newcomer = new_consumer(workload);
  const std::string name = newcomer.display_name();
  const std::string node = fleet.node(eviction->node).root().name;
  Fleet without = fleet;
  for (const Consumer* victim : eviction->victims) without.apply(DropConsumer{victim->uuid});
  Preemption waiting{newcomer.uuid,
                     node,
                     chain.name,
                     expires_at,
                     Json::parse(body),
                     {fit(without, without.node(eviction->node), workload, chain)},
                     {},
                     workload};
  waiting.workload.name = name;
  for (const Consumer* victim : eviction->victims) {
    waiting.victims.push_back({victim->display_name(), victim->uuid});
    transaction.record(PutDocument{kVictimDocuments, victim->uuid.text(), Cow(name)});
    transaction.events().add("victim_named", fleet, *victim, [&](JsonWriter& out) { out.field("subject", name); });
  }
  kPreemptions.put(transaction, name, waiting);
  update_hold(transaction, waiting);
  transaction.events().add("preempting", [&](JsonWriter& out) { out.field("workload", name).field("node", node); });
  return decision_of(waiting, chain);
}

std::optional<Decision> pending_preemption(const Fleet& fleet, const Chain& chain, const Workload& workload) {
  if (!kPreemptions.has(fleet, workload.name)) return std::nullopt;
  const Preemption waiting = *kPreemptions.get(fleet, workload.name);
  if (waiting.workload != workload) {
    throw Error(Fault::kConflict,
                fmt::format("name: {} is taken by a workload with another body.", quote(workload.name)),
                "berth.name_taken");
  }
  return decision_of(waiting, chain);
}

void advance_preemption(Transaction& transaction, const Sections& config, const std::string& name) {
  const Fleet& fleet = transaction.fleet();
  if (!kPreemptions.has(fleet, name)) return;
  const Preemption waiting = *kPreemptions.get(fleet, name);
  if (fleet.find_consumer(name) != nullptr) return void(cancel_preemption(transaction, name, "its name was taken"));
  Fleet freed = fleet;
  freed.apply(DropDocument{kHoldDocuments, hold_key(name)});
  const Chain& chain = config.of<Chains>().named_or_default(waiting.chain);
  const auto node = victims_left(fleet, waiting).empty() ? node_for(freed, chain, waiting) : std::nullopt;
  if (!node) {
    const bool is_late = transaction.settled_now() >= waiting.expires_at;
    return is_late ? void(cancel_preemption(transaction, name, "its time passed")) : update_hold(transaction, waiting);
  }
  forget_preemption(transaction, waiting);
  Consumer consumer = new_consumer(waiting.workload);
  consumer.uuid = waiting.uuid;
  consumer.allocations = fit(fleet, fleet.node(*node), waiting.workload, chain);
  transaction.write_consumer(std::move(consumer));
}

void note_victim(Transaction& transaction, const Sections& config, const Uuid& victim) {
  if (const std::string* name = transaction.fleet().document(kVictimDocuments, victim.text()))
    advance_preemption(transaction, config, std::string(*name));
}

bool cancel_preemption(Transaction& transaction, const std::string& name, std::string_view why) {
  if (!kPreemptions.has(transaction.fleet(), name)) return false;
  const Preemption waiting = *kPreemptions.get(transaction.fleet(), name);
  forget_preemption(transaction, waiting);
  transaction.events().add("preemption_ended", [&](JsonWriter& out) {
    out.field("workload", waiting.workload.name).field("node", waiting.node).field("detail", why);
  });
  return true;
}

}  // namespace berth
