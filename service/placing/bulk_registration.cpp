#include "service/placing/bulk_registration.h"

#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "service/ledger/migrations.h"
#include "service/placing/registration.h"
#include "service/scheduler/fit.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

constexpr std::size_t kMostOverfullNamed = 100;

std::string subject_of(const RunningWorkload& upload) {
  return fmt::format("{}, {} on {}", upload.place, quote(upload.workload.name), quote(upload.node));
}

void check_given_uuid(const Fleet& fleet, const std::string& name, const Uuid& uuid) {
  const Consumer* namesake = fleet.find_consumer(name);
  const Uuid own = namesake != nullptr ? namesake->uuid : Uuid::parse(name).value_or(uuid);
  if (own != uuid) fail(Fault::kConflict, "uuid: the workload has the UUID {}.", own.text());
  if (const Consumer* holder = fleet.consumer(uuid); holder != namesake) {
    fail(Fault::kConflict, "uuid: {} belongs to the workload {}.", uuid.text(), quote(holder->display_name()));
  }
}

// Each class goes to the provider of the node that has most of it free. Empty if the node lacks a class.
std::vector<Allocation> squeeze_in(const Node& node, const Workload& workload) {
  std::vector<Allocation> allocations;
  for (const Amount& wanted : workload.resources) {
    const auto& roomiest = std::ranges::max(node.providers, {}, [&](const Cow<Provider>& provider) {
      const Inventory* inventory = provider->inventory(wanted.resource);
      return inventory != nullptr ? inventory->free() : INT64_MIN;
    });
    if (roomiest->inventory(wanted.resource) == nullptr) return {};
    allocations.push_back({roomiest->uuid, wanted.resource, wanted.amount});
  }
  return allocations;
}

class BulkRegistration {
 public:
  BulkRegistration(Transaction& transaction, std::span<RunningWorkload> uploads, const UploadRules& rules)
      : transaction_(&transaction), fleet_(&transaction.fleet()), before_(*fleet_), uploads_(uploads), rules_(rules) {}

  UploadOutcome run() {
    if (rules_.replaces) release_the_unlisted();
    const std::size_t known = fleet_->consumers().size();
    for (; next_ < uploads_.size(); ++next_) {
      try {
        record(uploads_[next_]);
      } catch (const Error& error) {
        throw Error(error.fault(), fmt::format("{}: {}", subject_of(uploads_[next_]), error.what()), error.code());
      }
    }
    outcome_.created = fleet_->consumers().size() - known;
    judge_room();
    return std::move(outcome_);
  }

 private:
  void release_the_unlisted() {
    std::set<Uuid> listed;
    for (const RunningWorkload& upload : uploads_) {
      if (upload.known) listed.insert(upload.known->uuid);
    }
    before_.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
      if (listed.contains(uuid) || consumer->is_claimed_elsewhere()) return;
      release(*transaction_, *consumer);
      ++outcome_.released;
    });
    // Two may have swapped names, so each gives its old one up before any takes a new one.
    for (const RunningWorkload& upload : uploads_) {
      if (upload.known && upload.known->display_name() != upload.workload.name)
        rename_workload(*transaction_, *upload.known, upload.known->uuid.text());
    }
  }

  void record(const RunningWorkload& upload) {
    const Workload& workload = upload.workload;
    const Consumer* old = upload.known ? fleet_->consumer(upload.known->uuid) : fleet_->find_consumer(workload.name);
    if (old != nullptr && places_.contains(old->uuid)) invalid("it is there twice, first at {}.", places_[old->uuid]);
    if (upload.known) rename_workload(*transaction_, *old, workload.name);
    if (upload.uuid) check_given_uuid(*fleet_, workload.name, *upload.uuid);
    // A check lists the group's members, so one for each member would take quadratic time.
    if (const auto& group = workload.constraints.group; group && std::exchange(checked_[group->name], *group) != *group)
      check_group(*fleet_, workload);
    const Uuid uuid = record_running(
        *transaction_, workload, upload.node, upload.uuid,
        [&](const Node& node) { return choose_providers(node, workload); }, RoomCheck::kLater);
    backdate_workload(*transaction_, uuid, upload.created_at);
    places_.emplace(uuid, upload.place);
    const Cow<Consumer>& recorded = *fleet_->consumers().find(uuid);
    if (final_) final_->apply(PutConsumer{recorded});
    for (const auto& [provider, resource, amount] : recorded->allocations) {
      if (fleet_->provider(provider)->inventory(resource)->free() < 0)
        short_at_.try_emplace({provider, resource}, next_);
    }
  }

  std::vector<Allocation> choose_providers(const Node& node, const Workload& workload) {
    std::vector<Allocation> forced = squeeze_in(node, workload);
    if (node.providers.size() == 1 && !forced.empty() && workload.constraints.tree.groups.empty()) return forced;
    if (!final_) foresee_departures();
    std::vector<Allocation> fitting = fit(*final_, final_->node(node.id), workload);
    return fitting.empty() && rules_.allows_overfull ? forced : fitting;
  }

  void foresee_departures() {
    final_ = *fleet_;
    for (const RunningWorkload& upload : uploads_.subspan(next_)) {
      const Consumer* old = upload.known ? final_->consumer(upload.known->uuid) : nullptr;
      const Node* node = final_->find_node(upload.node);
      if (old != nullptr && node != nullptr && !keeps_its_claim(*final_, *old, upload.workload, node->id))
        final_->apply(DropConsumer{old->uuid});
    }
  }

  void judge_room() {
    std::size_t overfull = 0;
    for (const auto& [key, first] : short_at_) {
      const Provider& provider = *fleet_->provider(key.first);
      const Inventory& now = *provider.inventory(key.second);
      const std::string amounts =
          fmt::format("{} {}, and has room for {}", now.used, key.second.text(), now.capacity() - now.held);
      if (now.free() >= 0) continue;
      if (!rules_.allows_overfull && now.used > before_.provider(key.first)->inventory(key.second)->used) {
        fail(Fault::kConflict, "{}: {} would hold {}. If the body is the whole truth, send it with replace.",
             subject_of(uploads_[first]), quote(provider.name), amounts);
      }
      if (++overfull <= kMostOverfullNamed)
        outcome_.warnings.push_back(fmt::format("{} is overfull: it holds {}.", quote(provider.name), amounts));
    }
    if (overfull > kMostOverfullNamed)
      outcome_.warnings.push_back(fmt::format("{} more are overfull.", overfull - kMostOverfullNamed));
  }

  Transaction* transaction_;
  const Fleet* fleet_;
  const Fleet before_;
  std::span<RunningWorkload> uploads_;
  UploadRules rules_;
  std::size_t next_ = 0;
  std::optional<Fleet>
      final_;  // Without the workloads that are yet to move. Only nodes with children or pools need it.
  std::map<Uuid, std::string_view> places_;
  std::map<std::string, Group> checked_;
  std::map<std::pair<Uuid, Symbol>, std::size_t>
      short_at_;  // By provider and class: the first entry that overfilled it.
  UploadOutcome outcome_;
};

}  // namespace

Cow<Consumer> find_uploaded(const Fleet& fleet, const std::string& name, const std::optional<Uuid>& uuid,
                            bool replaces) {
  const Consumer* found = replaces && uuid ? fleet.consumer(*uuid) : fleet.find_consumer(name);
  return found != nullptr ? *fleet.consumers().find(found->uuid) : Cow<Consumer>();
}

UploadOutcome register_workloads(Transaction& transaction, std::vector<RunningWorkload> uploads,
                                 const UploadRules& rules) {
  return BulkRegistration(transaction, uploads, rules).run();
}

}  // namespace berth
