// Follows another Placement, as [mirror] says, with one GET at a time and no other request.
#include "base/error.h"
#include "base/text.h"
#include "connectors/placement/mirrored_changes.h"
#include "connectors/placement/reading.h"
#include "connectors/placement/unannounced.h"
#include "service/cloud/config.h"
#include "service/cloud/watch.h"
#include "service/ledger/cloud_records.h"
#include "service/ledger/migrations.h"

namespace berth::transfer {
namespace {

// What has been read is recorded after so many providers, so that a failure late in a long round loses little.
constexpr std::size_t kProvidersAtOnce = 32;
// Nova empties an instance before it claims its target. For so long, an instance whose claim has passed to a new
// consumer is taken to be between the two, and not to have been deleted.
constexpr double kSecondsBetweenClaims = 20;

RemoteOptions access_for(const MirrorConfig& config, const std::stop_token& stop) {
  RemoteOptions access{config.url, config.token, config.login ? client_options(*config.login) : http::ClientOptions()};
  access.client.timeout = std::chrono::milliseconds(static_cast<std::int64_t>(config.timeout_seconds * 1000));
  if (!config.ca_file.empty()) access.client.ca_file = config.ca_file;
  access.client.insecure |= config.insecure;
  access.client.stop = stop;
  if (config.login) access.session = std::make_shared<KeystoneSession>(*config.login, stop);
  return access;
}

std::vector<Allocation> share_on(const Consumer* consumer, const Uuid& provider) {
  Consumer share;
  if (consumer != nullptr) share.allocations = consumer->allocations;
  std::erase_if(share.allocations, [&](const Allocation& each) { return each.provider != provider; });
  sort_allocations(share);
  return share.allocations;
}

// The claims of some providers, read one after another while Placement goes on changing.
struct ClaimsRead {
  std::map<Uuid, Consumer> consumers;          // Those that differ from the ledger's.
  std::map<Uuid, std::set<Uuid>> by_provider;  // Which of those each provider waits for.
  std::set<Uuid> doubtful;                     // They changed meanwhile, and are left for the next round.
};

class PlacementMirror final : public CloudSource {
 public:
  explicit PlacementMirror(RemoteOptions access) : access_(std::move(access)) {}

  std::string check() override {
    const auto providers = list_providers(connect());
    read_names(*remote_);
    remote_->get("/allocation_candidates?resources=VCPU:1&limit=1");
    for (const Provider& first : std::span(providers).first(std::min<std::size_t>(providers.size(), 1))) {
      read_provider(*remote_, first);
      if (const auto shares = read_shares(*remote_, first.uuid); !shares.empty())
        read_consumer(*remote_, shares[0].uuid);
    }
    return fmt::format("Placement 1.{} has {} providers", remote_->version(), providers.size());
  }

  Round follow(Reconciler& reconciler) override {
    reconciler_ = &reconciler;
    connect().take_request_count();
    Contents listed;
    for (Provider& provider : list_providers(*remote_)) listed.add(std::move(provider));
    std::vector<CloudStep> steps = record_names(*reconciler.fleet(), read_names(*remote_));
    const std::vector<Uuid> gone = gone_providers(listed);
    unsettled_ = reconciler.apply(steps);
    follow_claims(gone, {});
    forget(gone, false);

    std::vector<Provider> stale = stale_providers(listed);
    for (std::size_t first = 0; first < stale.size(); first += kProvidersAtOnce)
      follow_providers(std::span(stale).subspan(first, std::min(kProvidersAtOnce, stale.size() - first)));
    for (std::size_t first = 0; first < stale.size(); first += kProvidersAtOnce)
      follow_claims({}, std::span(stale).subspan(first, std::min(kProvidersAtOnce, stale.size() - first)));
    forget(gone, true);
    ++rounds_;
    return {remote_->take_request_count(), unsettled_, warning_of_strangers(listed)};
  }

 private:
  Remote& connect() {
    if (!remote_) remote_.emplace(access_);
    if (remote_->version() == 0) remote_->negotiate();
    return *remote_;
  }

  // The children first. Dropping every provider would drop every profile with it, so a wrong URL must not.
  std::vector<Uuid> gone_providers(const Contents& listed) {
    const Snapshot fleet = reconciler_->fleet();
    std::vector<Uuid> gone;
    fleet->for_each_node([&](const Node& node) {
      for (const auto& each : node.providers) {
        if (!listed.providers.contains(each->uuid) && kMirroredProviders.has(*fleet, each->uuid.text()))
          gone.push_back(each->uuid);
      }
    });
    const auto has_claims = [&](const Uuid& uuid) { return !fleet->tree_of(uuid)->consumers.empty(); };
    if (gone.size() > 1 && gone.size() == kMirroredProviders.texts(*fleet).size() &&
        std::ranges::any_of(gone, has_claims)) {
      fail(Fault::kConflict,
           "{} has none of the {} providers that were mirrored; check placement_url, or use a new ledger",
           remote_->url(), gone.size());
    }
    is_first_sight_ = kMirroredProviders.texts(*fleet).empty() || (is_first_sight_ && rounds_ == 0);
    std::ranges::reverse(gone);
    return gone;
  }

  // Before the last try, one that still has claims or children waits for those to follow their new providers.
  void forget(std::span<const Uuid> gone, bool is_last_try) {
    std::vector<CloudStep> steps;
    if (is_last_try) follow_claims(gone, {});
    const Snapshot fleet = reconciler_->fleet();
    for (const Uuid& uuid : gone) {
      const Provider* here = fleet->provider(uuid);
      if (here != nullptr && (is_last_try || fleet->tree_of(uuid)->consumers.empty()))
        steps.push_back(forget_provider(*here));
    }
    const std::size_t failures = reconciler_->apply(steps);
    unsettled_ += is_last_try ? failures : 0;
  }

  std::vector<Provider> stale_providers(const Contents& listed) {
    const Snapshot fleet = reconciler_->fleet();
    std::vector<Uuid> unchanged;
    for (const auto& [uuid, there] : listed.providers) {
      const Provider* here = fleet->provider(uuid);
      const auto seen = kMirroredProviders.get(*fleet, uuid.text());
      // What is changed in berth, such as a label, raises the generation here, and that must be set back.
      if (here != nullptr && seen && seen->generation == there.generation && here->generation == there.generation &&
          here->name == there.name && here->parent == there.parent &&
          (!seen->is_disabled || here->has_trait(kDisabledTrait)))
        unchanged.push_back(uuid);
    }
    const std::vector<Uuid> unannounced = find_unannounced(*remote_, *fleet, unchanged, rounds_);
    const std::set<Uuid> changed(unannounced.begin(), unannounced.end());
    std::vector<Provider> stale;
    for (const Provider* there : listed.parents_first()) {
      if (changed.contains(there->uuid) || !std::ranges::binary_search(unchanged, there->uuid)) stale.push_back(*there);
    }
    return stale;
  }

  // Each keeps the generation of the list, which is no newer than the rest, so a change in between is not missed. One
  // that has gone meanwhile, or that the ledger refuses, loses its UUID.
  void follow_providers(std::span<Provider> providers) {
    std::vector<CloudStep> steps;
    std::vector<Provider*> found;
    for (Provider& provider : providers) {
      const bool exists = unless_missing([&] {
                            provider = read_provider(*remote_, provider);
                            return Json();
                          }).has_value();
      if (exists) steps.push_back(record_provider(*found.emplace_back(&provider), false));
      if (!exists) provider.uuid = {};
    }
    unsettled_ += reconciler_->apply(steps);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (!steps[at].failure.empty()) found[at]->uuid = {};
    }
  }

  // Adds to `others` the providers that one of its consumers has left, where a stand-in may now be.
  void read_claims(const Fleet& fleet, const Uuid& provider, bool has_gone, ClaimsRead& read,
                   std::vector<Uuid>& others) {
    std::map<Uuid, Consumer> shares;
    if (!has_gone) {
      unless_missing([&] {
        for (Consumer& share : read_shares(*remote_, provider)) shares[share.uuid] = std::move(share);
        return Json();
      });
    }
    fleet.tree_of(provider)->consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
      if (!share_on(consumer.get(), provider).empty())
        shares.try_emplace(uuid, Consumer{.uuid = uuid, .generation = -1});
    });
    std::set<Uuid>& awaited = read.by_provider[provider];
    for (const auto& [uuid, share] : shares) {
      const Consumer* here = fleet.consumer(uuid);
      if (here != nullptr && here->generation == share.generation && share_on(here, provider) == share.allocations)
        continue;
      awaited.insert(uuid);
      if (!read.consumers.contains(uuid)) read.consumers[uuid] = read_consumer(*remote_, uuid);
      const Consumer& there = read.consumers[uuid];
      const auto is_known = [&](const Allocation& each) {
        return fleet.provider(each.provider) != nullptr &&
               fleet.provider(each.provider)->inventory(each.resource) != nullptr;
      };
      if (share_on(&there, provider) != share.allocations || !std::ranges::all_of(there.allocations, is_known))
        read.doubtful.insert(uuid);
      const Consumer* stand_in = stand_in_of(fleet, uuid);
      for (const Consumer* before : {here, stand_in}) {
        if (before != nullptr && !std::ranges::is_permutation(before->allocations, there.allocations))
          std::ranges::transform(before->allocations, std::back_inserter(others), &Allocation::provider);
      }
    }
  }

  void doubt_those_between_claims(const Fleet& fleet, ClaimsRead& read) {
    for (const auto& [uuid, there] : read.consumers) {
      const Consumer* here = there.allocations.empty() || read.doubtful.contains(uuid) ? fleet.consumer(uuid) : nullptr;
      if (here == nullptr) continue;
      for (const auto& [other, newcomer] : read.consumers) {
        if (fleet.consumer(other) != nullptr || !could_stand_in(newcomer, *here)) continue;
        if (between_claims_.try_emplace(uuid).first->second.seconds() < kSecondsBetweenClaims)
          read.doubtful.insert({uuid, other});
      }
    }
    std::erase_if(between_claims_, [](const auto& entry) { return entry.second.seconds() > 3600; });
  }

  void follow_claims(std::span<const Uuid> gone, std::span<const Provider> stale) {
    const Snapshot fleet = reconciler_->fleet();
    std::vector<Uuid> providers(gone.begin(), gone.end());
    std::ranges::transform(stale, std::back_inserter(providers), &Provider::uuid);
    ClaimsRead read;
    for (std::size_t at = 0; at < providers.size(); ++at) {
      const Uuid uuid = providers[at];
      if (fleet->provider(uuid) != nullptr && !read.by_provider.contains(uuid))
        read_claims(*fleet, uuid, at < gone.size(), read, providers);
    }
    doubt_those_between_claims(*fleet, read);
    for (const Uuid& uuid : read.doubtful) read.consumers.erase(uuid);
    for (const auto& [uuid, there] : read.consumers) between_claims_.erase(uuid);
    std::vector<CloudStep> steps = record_consumers(*fleet, read.consumers, is_first_sight_);
    const bool has_failed = reconciler_->apply(steps) > 0;
    steps.clear();
    for (const Provider& provider : stale) {
      const auto awaited = read.by_provider.find(provider.uuid);
      if (awaited == read.by_provider.end()) continue;
      const auto is_doubtful = [&](const Uuid& uuid) { return read.doubtful.contains(uuid); };
      if (has_failed || std::ranges::any_of(awaited->second, is_doubtful)) {
        ++unsettled_;
      } else {
        steps.push_back(record_provider(provider, true));
      }
    }
    unsettled_ += reconciler_->apply(steps);
  }

  // They were in the ledger before the mirror, so they are the operator's to remove.
  std::string warning_of_strangers(const Contents& listed) {
    const Snapshot fleet = reconciler_->fleet();
    std::vector<std::string> names;
    fleet->for_each_node([&](const Node& node) {
      const Uuid& uuid = node.root().uuid;
      if (!listed.providers.contains(uuid) && !kMirroredProviders.has(*fleet, uuid.text()))
        names.push_back(node.root().name);
    });
    if (names.empty()) return "";
    return fmt::format("Placement lacks {} of the ledger's nodes, such as {}; delete them, or plans will count on them",
                       names.size(), quote(names.front()));
  }

  RemoteOptions access_;
  std::optional<Remote> remote_;
  Reconciler* reconciler_ = nullptr;
  std::size_t rounds_ = 0;
  std::size_t unsettled_ = 0;
  bool is_first_sight_ = true;
  std::map<Uuid, Stopwatch> between_claims_;
};

const CloudSourceRegistration kMirrorSource(
    {"mirror",
     [](const Sections& config) {
       return config.of<MirrorConfig>().is_on() ? config.of<MirrorConfig>().interval_seconds : 0;
     },
     [](const Sections& /*config*/) { return false; },
     [](const Sections& config, const std::stop_token& stop) -> std::unique_ptr<CloudSource> {
       return std::make_unique<PlacementMirror>(access_for(config.of<MirrorConfig>(), stop));
     }});

}  // namespace
}  // namespace berth::transfer
