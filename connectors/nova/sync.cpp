// Keeps berth's view of Nova true: aggregates, zones, hosts' services, and each instance's name, state and rules.
#include "base/text.h"
#include "connectors/nova/rules.h"
#include "connectors/nova/servers.h"
#include "service/cloud/watch.h"
#include "service/ledger/cloud_records.h"
#include "service/ledger/migrations.h"
#include "service/placing/registration.h"

namespace berth::nova {
namespace {

const Table<bool> kNovasAggregates("nova_aggregate");  // By UUID: those that Nova had at the last round.

struct Service {
  std::string host;
  std::string status;  // "enabled", "disabled", or "unknown" if its cell does not answer.
  std::string zone;
  bool is_down = false;
};

std::vector<HostAggregate> list_aggregates(Api& api) {
  std::vector<HostAggregate> aggregates;
  api.for_each("/os-aggregates?", "aggregates", [&](const Json& json) {
    const auto uuid = Uuid::parse(json["uuid"].text());
    if (!uuid) return;
    aggregates.push_back({*uuid, {}, read_metadata(json["metadata"])});
    for (const Json& host : json["hosts"].items()) aggregates.back().hosts.insert(host.text());
  });
  return aggregates;
}

std::map<std::string, Service> list_services(Api& api) {
  std::map<std::string, Service> services;
  api.for_each("/os-services?", "services", [&](const Json& json) {
    if (json["binary"].text() != "nova-compute" || !is_name(json["host"].text())) return;
    services[json["host"].text()] = {json["host"].text(), lower(json["status"].text()), json["zone"].text(),
                                     json["state"].text() == "down" || json["forced_down"].is_true()};
  });
  return services;
}

void set_label(Provider& node, const Symbol& key, std::string_view value) {
  std::erase_if(node.labels, [&](const Label& each) { return each.key == key; });
  if (!value.empty()) node.labels.push_back({key, Symbol(value)});
  std::ranges::sort(node.labels, std::less(), &Label::key);
}

// A node that berth has closed for a drain stays closed until its service has been disabled, and is enabled again.
Provider following(const Fleet& fleet, Provider node, const Service& service) {
  const std::string_view before = node.label(kStatusLabel).text();
  bool is_closed = node.has_trait(kDisabledTrait);
  std::string status = service.status;
  if (status == "unknown") {
    status = before.starts_with("unknown") ? before : is_closed && before != "disabled" ? "unknown, closed" : "unknown";
    is_closed = true;
  } else {
    const bool was_closed_by_nova = before == "disabled" || before == "unknown";
    is_closed =
        status == "enabled" ? is_closed && !was_closed_by_nova : is_closed || !is_being_opened(fleet, node.name);
    if (is_name(service.zone)) node.zone = Symbol(service.zone);
    set_label(node, kDownLabel, service.is_down ? "nova-compute" : "");
  }
  set_label(node, kHostLabel, service.host);
  set_label(node, kStatusLabel, status);
  if (is_closed != node.has_trait(kDisabledTrait))
    is_closed ? node.traits.push_back(kDisabledTrait) : void(std::erase(node.traits, kDisabledTrait));
  return node;
}

// Aggregates that are not Nova's, such as those of shared storage, stay.
std::vector<Uuid> aggregates_of(const Fleet& fleet, const Provider& node, const std::string& host,
                                std::span<const HostAggregate> aggregates) {
  std::vector<Uuid> uuids = node.aggregates;
  std::erase_if(uuids, [&](const Uuid& uuid) {
    return kNovasAggregates.has(fleet, uuid.text()) || std::ranges::count(aggregates, uuid, &HostAggregate::uuid) > 0;
  });
  for (const HostAggregate& each : aggregates) {
    if (each.hosts.contains(host)) uuids.push_back(each.uuid);
  }
  return std::ranges::is_permutation(uuids, node.aggregates) ? node.aggregates : uuids;
}

void add_metadata_steps(const Fleet& fleet, std::span<const HostAggregate> listed, std::vector<CloudStep>& steps) {
  const auto add = [&](const Uuid& uuid, const Metadata& metadata, bool is_listed) {
    std::vector<Label> labels;
    for (const auto& [key, value] : metadata) labels.push_back({Symbol(key), Symbol(value)});
    std::ranges::sort(labels, std::less(), &Label::key);
    const auto* known = fleet.aggregates().find(uuid);
    if (known != nullptr && (*known)->metadata == labels && kNovasAggregates.has(fleet, uuid.text()) == is_listed)
      return;
    steps.push_back({"aggregate " + uuid.text(), [uuid, labels, is_listed](Transaction& transaction) {
                       const auto& all = transaction.fleet().aggregates();
                       const auto* old = all.find(uuid);
                       const Aggregate now{
                           uuid, old != nullptr ? (*old)->serial : static_cast<std::int64_t>(all.size()), labels};
                       if (old == nullptr || **old != now) transaction.record(PutAggregate{Cow(now)});
                       is_listed ? kNovasAggregates.put(transaction, uuid.text(), true)
                                 : kNovasAggregates.drop(transaction, uuid.text());
                     }});
  };
  for (const HostAggregate& each : listed) add(each.uuid, each.metadata, true);
  for (const auto& [key, row] : kNovasAggregates.rows(fleet)) {
    const Uuid uuid = Uuid::parse(key).value_or(Uuid());
    if (std::ranges::count(listed, uuid, &HostAggregate::uuid) == 0) add(uuid, {}, false);
  }
}

// A new server that took the very place of one that had just moved can look like a migration's stand-in.
CloudStep cease_standing_in(const Uuid& uuid) {
  return {"server " + uuid.text(), [uuid](Transaction& transaction) {
            const Consumer* old = transaction.fleet().consumer(uuid);
            if (old == nullptr) return;
            Consumer plain{.uuid = uuid,
                           .generation = old->generation,
                           .project = old->project,
                           .user = old->user,
                           .type = old->type,
                           .allocations = old->allocations};
            release(transaction, *old);
            transaction.events().add("placed", transaction.fleet(), plain);
            transaction.amend_consumer(std::move(plain));
          }};
}

class NovaSync final : public CloudSource {
 public:
  NovaSync(const Sections& config, const std::stop_token& stop)
      : api_(config.of<NovaConfig>(), stop), is_mirrored_(config.of<MirrorConfig>().is_on()) {}

  std::string check() override {
    const std::size_t hosts = list_services(api_).size();
    const std::size_t aggregates = list_aggregates(api_).size();
    api_.get("/os-hypervisors/detail?limit=1");
    api_.get("/os-server-groups?all_projects=true&limit=1");
    for (const Json page = api_.get("/servers/detail?all_tenants=true&limit=1");
         const Json& json : page["servers"].items())
      servers_.image_of(api_, Server(json));
    if (const std::string warning = warning_of_groups(); !warning.empty()) fail(Fault::kForbidden, "{}", warning);
    return fmt::format("Nova 2.{} has {} hosts and {} aggregates", api_.version(), hosts, aggregates);
  }

  Round follow(Reconciler& reconciler) override {
    api_.take_request_count();
    const std::vector<HostAggregate> aggregates = list_aggregates(api_);
    const std::map<std::string, Service> services = list_services(api_);
    const auto silent = std::ranges::count(services, "unknown", [](const auto& entry) { return entry.second.status; });
    std::vector<CloudStep> steps = node_steps(*reconciler.fleet(), services, aggregates, silent > 0);
    add_metadata_steps(*reconciler.fleet(), aggregates, steps);
    Round round{.unsettled = reconciler.apply(steps), .warning = warning_of_groups()};
    servers_.refresh(api_, silent > 0);
    steps = workload_steps(*reconciler.fleet(), aggregates);
    round.unsettled += reconciler.apply(steps);
    if (silent > 0)
      round.warning = fmt::format("a cell does not answer, so nothing moves to or from its {} hosts", silent);
    round.requests = api_.take_request_count();
    return round;
  }

 private:
  // Nova's policy cannot grant this, and Nova answers with the login's own groups as if there were no others.
  [[nodiscard]] std::string warning_of_groups() const {
    return api_.is_admin() ? "" : "the login lacks the role admin, so Nova hides other projects' server groups";
  }

  // Hypervisors are slow to list, so that waits for a node or a service that was not there the last time.
  void find_hosts(const Fleet& fleet, const std::map<std::string, Service>& services, bool has_silent_cell) {
    std::set<std::string> names;
    fleet.for_each_node([&](const Node& node) { names.insert(node.root().uuid.text()); });
    for (const auto& [host, service] : services) names.insert(host);
    if (names == hosts_listed_for_ || (has_silent_cell && !hosts_.empty())) return;
    api_.for_each("/os-hypervisors/detail?", "hypervisors", [&](const Json& json) {
      hosts_[Uuid::parse(json["id"].text()).value_or(Uuid())] = json["service"]["host"].text();
    });
    if (!has_silent_cell) hosts_listed_for_ = std::move(names);
  }

  std::vector<CloudStep> node_steps(const Fleet& fleet, const std::map<std::string, Service>& services,
                                    const std::vector<HostAggregate>& aggregates, bool has_silent_cell) {
    find_hosts(fleet, services, has_silent_cell);
    std::vector<CloudStep> steps;
    fleet.for_each_node([&](const Node& node) {
      const auto host = hosts_.find(node.root().uuid);
      const auto service =
          services.find(host != hosts_.end() ? host->second : std::string(node.root().label(kHostLabel).text()));
      if (service == services.end()) return;
      // Nova tells the mirrored Placement of its aggregates' members itself.
      const auto wanted = [this, &aggregates, service = service->second](const Fleet& tip, const Provider& old) {
        Provider now = following(tip, old, service);
        if (!is_mirrored_) now.aggregates = aggregates_of(tip, old, service.host, aggregates);
        return now;
      };
      if (wanted(fleet, node.root()) == node.root()) return;
      steps.push_back(
          {"node " + quote(node.root().name), [this, wanted, uuid = node.root().uuid](Transaction& transaction) {
             const Provider* old = transaction.fleet().provider(uuid);
             if (old == nullptr) return;
             const Provider now = wanted(transaction.fleet(), *old);
             register_node(transaction, now, now.aggregates);
             if (is_mirrored_) transaction.record(TouchProvider{uuid, now.generation, transaction.now()});
           }});
    });
    return steps;
  }

  std::vector<CloudStep> workload_steps(const Fleet& fleet, std::span<const HostAggregate> aggregates) {
    std::vector<CloudStep> steps;
    for (const Uuid& uuid : described_but_gone(fleet))
      steps.push_back(
          {"server " + uuid.text(), [uuid](Transaction& transaction) { forget_description(transaction, uuid); }});
    fleet.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& claim) {
      const Server* server = servers_.find(uuid);
      if (server == nullptr) return;
      if (claim->constraints().stands_in_for) return steps.push_back(cease_standing_in(uuid));
      // Until a resize is confirmed, its flavor may yet be taken back.
      if (stand_in_of(fleet, uuid) != nullptr) return;
      Description description =
          describe_instance(fleet, {*server, servers_.image_of(api_, *server), servers_.group_of(uuid), *claim},
                            aggregates, api_.version());
      if (is_described(fleet, *claim, description)) return;
      steps.push_back({"server " + uuid.text(), [uuid, description = std::move(description)](Transaction& transaction) {
                         describe(transaction, uuid, description);
                       }});
    });
    return steps;
  }

  Api api_;
  bool is_mirrored_;
  Servers servers_;
  std::map<Uuid, std::string> hosts_;  // A provider is named after its hypervisor, and a migration names the host.
  std::set<std::string> hosts_listed_for_;
};

const CloudSourceRegistration kNovaSource(
    {"nova", [](const Sections& config) { return config.of<NovaConfig>().interval_seconds; },
     [](const Sections& config) { return config.of<NovaConfig>().dry_run; },
     [](const Sections& config, const std::stop_token& stop) -> std::unique_ptr<CloudSource> {
       return std::make_unique<NovaSync>(config, stop);
     }});

}  // namespace
}  // namespace berth::nova
