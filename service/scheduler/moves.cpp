#include "service/scheduler/moves.h"

#include "base/text.h"
#include "models/slowdown/model.h"
#include "service/ledger/lookup.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

// An index, so that finding the moves that are due takes no scan of the fleet. An entry may outlive its move.
const std::string kMoveDeadlines = "move_deadline";

std::string deadline_key(Timestamp time, const Uuid& uuid) { return fmt::format("{:012} {}", time, uuid.text()); }

const Consumer& require_move(const Fleet& fleet, std::string_view workload) {
  const Consumer& consumer = require_workload(fleet, workload);
  if (!consumer.move) fail(Fault::kNotFound, "The workload {} is not on the move.", quote(workload));
  return consumer;
}

void end_move(Transaction& transaction, Consumer consumer, bool arrived) {
  const Move move = *std::exchange(consumer.move, {});
  consumer.allocations = arrived ? move.target : move.source;
  if (arrived) consumer.moved_at = transaction.now();
  transaction.record(DropDocument{kMoveDeadlines, deadline_key(move.expires_at, consumer.uuid)});
  transaction.shrink_consumer(std::move(consumer));
}

Decision decision_for(const Fleet& fleet, const Chain& chain, const Consumer& consumer, Decision decision) {
  decision.name = consumer.display_name();
  decision.uuid = consumer.uuid;
  decision.slowdown = predicted_slowdown(fleet, consumer, chain.indexes);
  return decision;
}

Decision move_under_way(const Fleet& fleet, const Chain& chain, const Consumer& consumer, const MoveRequest& request) {
  const Node& target = node_holding(fleet, consumer.move->target);
  const auto resources = request.resources.empty() ? sum_by_resource(consumer.move->source) : request.resources;
  if (fleet.find_node(request.node) != &target || resources != sum_by_resource(consumer.move->target)) {
    fail(Fault::kConflict, "{} is already on the move, to {}; confirm or undo that first.",
         quote(consumer.display_name()), quote(target.root().name));
  }
  return decision_for(fleet, chain, consumer,
                      {.chain = chain.shared_from_this(), .options = {{target.root().name}}, .repeated = true});
}

// A resize changes each provider's part of a class in proportion.
Consumer scaled(Consumer consumer, const std::vector<Amount>& resources) {
  const Workload resized{.resources = resources};
  for (auto [resource, held] : sum_by_resource(consumer.allocations)) {
    std::int64_t wanted = resized.amount(resource);
    for (Allocation& part : consumer.allocations) {
      if (part.resource != resource) continue;
      const std::int64_t share = wanted * part.amount / held;
      held -= std::exchange(part.amount, share);
      wanted -= share;
    }
  }
  const auto is_given_up = [](const Allocation& each) { return each.amount == 0; };
  if (!std::ranges::all_of(consumer.allocations, is_given_up)) std::erase_if(consumer.allocations, is_given_up);
  return consumer;
}

NodeSet allowed_targets(const Fleet& fleet, NodeId home, const MoveRequest& request) {
  NodeSet targets;
  if (request.node.empty()) {
    fleet.for_each_node([&](const Node& node) {
      if (node.id != home || !request.resources.empty()) targets.insert(node.id);
    });
    return targets;
  }
  const Node* named = fleet.find_node(request.node);
  if (named == nullptr) invalid("node: there is no node {}.", quote(request.node));
  if (named->id == home && request.resources.empty())
    fail(Fault::kConflict, "node: the workload already runs on {}.", quote(request.node));
  targets.insert(named->id);
  return targets;
}

}  // namespace

std::vector<Allocation> held_during(const Move& move) {
  std::vector<Allocation> held = move.source;
  for (const auto& wanted : move.target) {
    const auto found = std::ranges::find_if(held, [&](const Allocation& each) {
      return each.provider == wanted.provider && each.resource == wanted.resource;
    });
    Allocation& entry = found != held.end() ? *found : held.emplace_back(wanted);
    entry.amount = std::max(entry.amount, wanted.amount);
  }
  return held;
}

Decision begin_move(Transaction& transaction, const Chain& chain, std::string_view workload,
                    const MoveRequest& request) {
  const Fleet& fleet = transaction.fleet();
  Consumer consumer = require_workload(fleet, workload);
  if (consumer.move) return move_under_way(fleet, chain, consumer, request);
  const NodeId home = home_of(fleet, consumer);
  const NodeSet targets = allowed_targets(fleet, home, request);
  Workload moved = chain.moving(fleet, request.resources.empty() ? consumer : scaled(consumer, request.resources));
  if (!request.resources.empty()) moved.resources = request.resources;
  // Its own claim is no obstacle: on one provider it will hold the larger amount, not the sum.
  Fleet without = fleet;
  without.apply(DropConsumer{consumer.uuid});

  for (const Uuid& companion : request.companions) without.apply(DropConsumer{companion});

  Evaluation evaluation(without, chain, moved, false);
  Ranking ranking;
  std::vector<Allocation> target;
  if (targets.contains(home) && (!request.node.empty() || evaluation.admits(home)))
    target = refit(without, without.node(home), moved, consumer.allocations);
  if (!target.empty()) {
    ranking.best = {evaluation.score(home)};
  } else {
    ranking = evaluation.rank({.top = chain.alternates + 1, .among = &targets, .with_parts = true});
    if (ranking.best.empty()) return refusal(without, chain, moved, &targets);
    target = fit(without, without.node(ranking.best.front().id), moved, chain, request.planned);
  }
  Consumer landed = consumer;
  landed.allocations = target;
  without.apply(PutConsumer{Cow(landed)});

  consumer.move = Cow(Move{consumer.allocations, std::move(target), request.expires_at});
  consumer.allocations = held_during(*consumer.move);
  transaction.write_consumer(consumer);
  transaction.record(PutDocument{kMoveDeadlines, deadline_key(request.expires_at, consumer.uuid), Cow(std::string())});
  return decision_for(without, chain, landed, describe(without, chain, moved, std::move(ranking)));
}

void confirm_move(Transaction& transaction, std::string_view workload) {
  end_move(transaction, require_move(transaction.fleet(), workload), true);
}

void undo_move(Transaction& transaction, std::string_view workload) {
  end_move(transaction, require_move(transaction.fleet(), workload), false);
}

std::vector<std::string> expire_moves(Transaction& transaction) {
  const Fleet::Documents deadlines = transaction.fleet().documents(kMoveDeadlines);
  const std::string now = deadline_key(transaction.settled_now(), {});
  std::vector<std::string> expired;
  deadlines.scan_from(std::string(), [&](const std::string& key, const auto& /*text*/) {
    if (key >= now) return false;
    const Consumer* consumer = transaction.fleet().find_consumer(key.substr(key.size() - Uuid::kTextLength));
    if (consumer != nullptr && consumer->move && consumer->move->expires_at < transaction.settled_now()) {
      expired.push_back(consumer->display_name());
      end_move(transaction, *consumer, false);
    }
    transaction.record(DropDocument{kMoveDeadlines, key});
    return true;
  });
  return expired;
}

}  // namespace berth
