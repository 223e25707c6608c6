// Has Nova migrate instances: live, or cold if they are shut off. Nova makes the claims, and berth only follows.
#include "service/executor/driver.h"

#include "base/log.h"
#include "connectors/nova/api.h"
#include "connectors/nova/objects.h"
#include "http/url.h"
#include "service/cloud/watch.h"
#include "service/demand/itinerary.h"
#include "service/ledger/migrations.h"

namespace berth::nova {
namespace {

// Nova frees the source just after it calls a migration finished, and tries only once.
constexpr double kSecondsToFreeTheSource = 10;
// A migration that has ended is reported by then, even if the server or the ledger never shows it.
constexpr double kSecondsToSettle = 120;
constexpr std::string_view kDrainedByBerth = "drained by berth's plan ";
constexpr std::string_view kNoEarlierMigration = "none";

bool is_one_of(const std::string& status, std::initializer_list<std::string_view> statuses) {
  return std::ranges::count(statuses, status) > 0;
}

class NovaDriver final : public Driver {
 public:
  NovaDriver(const JobContext& context, std::stop_token stop) : context_(context), stop_(std::move(stop)) {}

  [[nodiscard]] bool runs(const Node& node) const override {
    return context_.config()->of<NovaConfig>().login && !node.root().label(kHostLabel).empty();
  }

  MoveReport start(const MoveOrder& order, const Commit& commit) override {
    using enum MoveState;
    const PlannedMove& move = order.move;
    const auto server = server_of(move);
    if (!server) return {kSkipped, "Nova has no such instance"};
    if (server->updated_at == 0) return {kWaiting, fmt::format("the cell of {} does not answer", quote(move.name))};
    if (server->node == move.to && server->is_at_rest()) return {kDone, "it was there already"};
    if (server->node != move.from || !server->is_at_rest())
      return {kSkipped, "it is no longer at rest on " + quote(move.from)};
    if (!is_one_of(server->status, {"ACTIVE", "PAUSED", "SHUTOFF"}))
      return {kSkipped, "Nova cannot migrate it in the state " + printable(server->status)};
    const Snapshot fleet = context_.writer->snapshot();
    const Node* target = fleet->find_node(move.to);
    if (target == nullptr || !runs(*target)) return {kSkipped, "Nova has no hypervisor " + quote(move.to)};
    if (is_still_counted_as_taken(*fleet, move))
      return {kWaiting, fmt::format("Nova's scheduler may still count a member of its group on {}", quote(move.to))};

    const Json::Array earlier = migrations_of(move);
    const MoveOrder asked{order.plan, move,
                          earlier.empty() ? std::string(kNoEarlierMigration) : earlier.front()["uuid"].text()};
    if (!commit(asked.receipt)) return {};
    const bool is_cold = server->status == "SHUTOFF";
    const std::string refusal = act(move, json_object([&](JsonWriter& out) {
                                      out.object(is_cold ? "migrate" : "os-migrateLive", [&] {
                                        out.field("host", target->root().label(kHostLabel));
                                        if (!is_cold) out.field("block_migration", "auto");
                                      });
                                    }));
    // An earlier request for the same move may have arrived after all.
    const auto now = refusal.empty() ? std::nullopt : server_of(move);
    if (now && now->is_at_rest() && now->node == move.from) return {kFailed, "Nova refused: " + refusal};
    return {kRunning};
  }

  MoveReport look(const MoveOrder& order) override {
    using enum MoveState;
    const PlannedMove& move = order.move;
    const auto server = server_of(move);
    if (!server) return {kSkipped, "it has been deleted"};
    if (server->updated_at == 0) return {kRunning};
    const Json migration = migration_for(order);
    const std::string& status = migration["status"].text();
    if (migration.is_null()) return {!server->is_at_rest() ? kRunning : server->node == move.to ? kDone : kWaiting};
    // An owner's resize is of another type, so it is never confirmed here.
    if (status == "finished" && server->status == "VERIFY_RESIZE") act(move, R"({"confirmResize": null})");
    const bool has_succeeded = is_one_of(status, {"completed", "confirmed", "done"});
    if (!has_succeeded && !is_one_of(status, {"error", "failed", "cancelled", "reverted"})) return {kRunning};
    if (!has_settled(*server, migration, has_succeeded)) return {kRunning};
    if (server->status == "ERROR") return {kFailed, "it is in ERROR on " + quote(server->node)};
    if (has_succeeded && server->node == move.to) return {kDone};
    const std::string_view how = migration["dest_compute"].is_null()
                                     ? "Nova's scheduler or its checks refused the target"
                                 : status == "cancelled" ? "the migration was aborted"
                                                         : "the migration failed";
    return {kFailed, fmt::format("{}, and it is on {}; see `openstack server event list {}`", how, quote(server->node),
                                 move.workload.text())};
  }

  bool abort(const MoveOrder& order) override {
    const Json migration = migration_for(order);
    if (migration["migration_type"].text() != "live-migration" ||
        !is_one_of(migration["status"].text(), {"queued", "preparing", "running"}))
      return false;
    return refusal_of("DELETE", fmt::format("{}/migrations/{}", path_of(order.move), migration["id"].integer()), "")
        .empty();
  }

  void close(const Node& node, const std::string& plan) override {
    const Json service = service_of(node);
    if (service["status"].text() != "enabled") return;
    log(LogLevel::kInfo, "disabling nova-compute on {}", quote(service["host"].text()));
    set_status(service, json_object([&](JsonWriter& out) {
                 out.field("status", "disabled").field("disabled_reason", std::string(kDrainedByBerth) + plan);
               }));
  }

  void open(const Node& node) override {
    const Json service = service_of(node);
    if (service["status"].text() != "disabled" || !service["disabled_reason"].text().starts_with(kDrainedByBerth))
      return;
    log(LogLevel::kInfo, "enabling nova-compute on {}", quote(service["host"].text()));
    set_status(service, R"({"status": "enabled"})");
  }

 private:
  Api& api() {
    const auto config = context_.config();
    if (!config->of<NovaConfig>().login) fail(Fault::kUnavailable, "[nova] has left the configuration");
    if (std::exchange(config_, config) != config) api_.emplace(config->of<NovaConfig>(), stop_);
    return api_.value();
  }

  // A live migration's source does not tell Nova's scheduler that the instance has left, until its next periodic sync.
  [[nodiscard]] bool is_still_counted_as_taken(const Fleet& fleet, const PlannedMove& move) const {
    constexpr Timestamp kSecondsToTell = 5;
    const Consumer* mover = fleet.consumer(move.workload);
    const auto group = mover != nullptr ? mover->constraints().group : std::nullopt;
    if (!group || group->policy != Policy::kAntiAffinity) return false;
    const Timestamp since = unix_time() - context_.config()->of<NovaConfig>().instance_sync_seconds - kSecondsToTell;
    return std::ranges::any_of(fleet.group_members(group->name), [&](const Consumer* member) {
      const auto past = member != mover ? demand::kItineraries.get(fleet, member->uuid.text()) : nullptr;
      return past && std::ranges::any_of(past->stays, [&](const demand::Stay& stay) {
               return stay.node_name == move.to && stay.until >= since;
             });
    });
  }

  static std::string path_of(const PlannedMove& move) { return "/servers/" + move.workload.text(); }

  std::optional<Server> server_of(const PlannedMove& move) {
    const auto answer = unless_missing([&] { return api().get(path_of(move)); });
    return answer ? std::optional(Server((*answer)["server"])) : std::nullopt;
  }

  // The newest first.
  Json::Array migrations_of(const PlannedMove& move) {
    return api().get("/os-migrations?instance_uuid=" + move.workload.text())["migrations"].items();
  }

  // The first that came after the one in the receipt; null if none has.
  Json migration_for(const MoveOrder& order) {
    Json found;
    for (const Json& each : migrations_of(order.move)) {
      if (each["uuid"].text() == order.receipt) break;
      if (is_one_of(each["migration_type"].text(), {"live-migration", "migration"})) found = each;
    }
    return found;
  }

  // Empty if Nova has taken the request. Without an answer it may have, so that throws.
  std::string refusal_of(const std::string& method, const std::string& path, const std::string& body) {
    try {
      api().send(method, path, body);
      return "";
    } catch (const Error& error) {
      if (error.fault() == Fault::kUnavailable) throw;
      const std::string_view what = error.what();
      const std::size_t status = what.find(" with ");
      return std::string(status == std::string_view::npos ? what : what.substr(status + 6));
    }
  }

  std::string act(const PlannedMove& move, const std::string& action) {
    return refusal_of("POST", path_of(move) + "/action", action);
  }

  // Whether the server is at rest and the ledger shows it so, which the next wave needs.
  bool has_settled(const Server& server, const Json& migration, bool has_succeeded) {
    const double waited = ended_.try_emplace(migration["uuid"].text()).first->second.seconds();
    const Snapshot fleet = context_.writer->snapshot();
    const Consumer* claim = fleet->consumer(server.uuid);
    const Consumer* stand_in = stand_in_of(*fleet, server.uuid);
    const bool is_mirrored = context_.config()->of<MirrorConfig>().is_on();
    const bool is_shown = stand_in == nullptr && claim != nullptr && node_name_of(*fleet, *claim) == server.node;
    if (is_mirrored && !is_shown) watch_->read_soon();
    if (!is_mirrored && has_succeeded && server.is_at_rest() && waited > kSecondsToFreeTheSource &&
        stand_in != nullptr && stand_in->uuid.text() == migration["uuid"].text()) {
      log(LogLevel::kWarning, "freeing {}, the claim that Nova left behind", stand_in->uuid.text());
      context_.writer->run([uuid = stand_in->uuid](Transaction& transaction) {
        transaction.events().origin.by = "executor";
        if (const Consumer* left = transaction.fleet().consumer(uuid)) release(transaction, *left);
      });
    }
    const bool settles = server.status == "ERROR" || (server.is_at_rest() && is_shown) || waited > kSecondsToSettle;
    if (settles) ended_.erase(migration["uuid"].text());
    return settles;
  }

  Json service_of(const Node& node) {
    const Json answer =
        api().get("/os-services?binary=nova-compute&host=" + percent_encode(node.root().label(kHostLabel).text()));
    if (answer["services"].items().empty()) return {};
    if (answer["services"].items().front().find("id") == nullptr)
      fail(Fault::kUnavailable, "the cell of {} does not answer", quote(node.root().name));
    return answer["services"].items().front();
  }

  void set_status(const Json& service, const std::string& body) {
    api().send("PUT", "/os-services/" + percent_encode(service["id"].text()), body);
    watch_->read_soon();
  }

  JobContext context_;
  CloudWatch* watch_ = &context_.jobs->get<CloudWatch>();
  std::stop_token stop_;
  std::shared_ptr<const Sections> config_;  // That of `api_`.
  std::optional<Api> api_;
  std::map<std::string, Stopwatch> ended_;  // Migrations, by UUID, that have yet to settle.
};

const DriverRegistration kNovaDriver([](const JobContext& context,
                                        const std::stop_token& stop) -> std::unique_ptr<Driver> {
  return std::make_unique<NovaDriver>(context, stop);
});

}  // namespace
}  // namespace berth::nova
