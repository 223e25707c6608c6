#include "connectors/placement/upload.h"

#include "base/error.h"
#include "base/text.h"
#include "connectors/placement/download.h"
#include "connectors/placement/progress.h"

namespace berth::transfer {
namespace {

constexpr int kLastUntypedVersion = 37;
constexpr std::size_t kConsumersPerRequest = 50;

std::string path_to(const Provider& provider) { return "/resource_providers/" + provider.uuid.text(); }
std::string path_to(NameKind kind, const std::string& name) {
  return (kind == NameKind::kTrait ? "/traits/" : "/resource_classes/") + name;
}

void write_inventories(JsonWriter& out, const std::vector<Inventory>& inventories) {
  out.object([&] {
    for (const auto& held : inventories) {
      out.object(held.resource, [&] {
        out.field("total", held.total).field("reserved", held.reserved).field("min_unit", held.min_unit);
        out.field("max_unit", held.max_unit).field("step_size", held.step_size);
        out.field("allocation_ratio", held.allocation_ratio);
      });
    }
  });
}

void write_new_consumer(JsonWriter& out, const Consumer& consumer, bool typed) {
  std::map<Uuid, std::vector<const Allocation*>> by_provider;
  for (const auto& held : consumer.allocations) by_provider[held.provider].push_back(&held);
  out.field("project_id", consumer.project).field("user_id", consumer.user).key("consumer_generation").null();
  if (typed) out.field("consumer_type", consumer.type);
  out.object("allocations", [&] {
    for (const auto& share : by_provider) {
      out.object(share.first, [&] {
        out.object("resources", [&] {
          for (const Allocation* held : share.second) out.field(held->resource, held->amount);
        });
      });
    }
  });
}

// The target's contents as first read, and the steps that turn them into the wanted ones.
class Upload {
 public:
  Upload(Remote& remote, const Contents& wanted) : remote_(&remote), wanted_(&wanted), found_(download(remote)) {}

  void check_vocabulary() const {
    std::set<std::string> unknown;
    const auto check = [&](NameKind kind, const Symbol& symbol) {
      const std::string name(symbol.text());
      if (!is_custom_name(name) && !found_.names.at(kind).contains(name)) unknown.insert(name);
    };
    for (const auto& [uuid, provider] : wanted_->providers) {
      for (const auto& trait : provider.traits) check(NameKind::kTrait, trait);
      for (const auto& held : provider.inventories) check(NameKind::kResourceClass, held.resource);
    }
    if (unknown.empty()) return;
    invalid("{} does not know {}; upgrade its os-traits and os-resource-classes. Nothing was written", remote_->url(),
            join(std::vector(unknown.begin(), unknown.end())));
  }

  void refuse_strangers() const {
    const auto providers = std::ranges::count_if(
        found_.providers, [&](const auto& entry) { return !wanted_->providers.contains(entry.first); });
    const auto consumers = std::ranges::count_if(
        found_.consumers, [&](const auto& entry) { return !wanted_->consumers.contains(entry.first); });
    const auto names = custom_paths(found_, *wanted_).size();
    if (providers == 0 && consumers == 0 && names == 0) return;
    fail(Fault::kConflict,
         "{} has {} providers, {} consumers and {} custom names that the ledger lacks. Nothing was written; "
         "`berth verify` lists them, and --prune deletes them",
         remote_->url(), providers, consumers, names);
  }

  void run() {
    for (const auto& path : custom_paths(*wanted_, found_)) remote_->send("PUT", path);
    remove_stale_consumers();
    remove_stale_providers();
    std::vector<const Consumer*> missing;
    for (const auto& [uuid, consumer] : wanted_->consumers) {
      if (!found_.consumers.contains(uuid)) missing.push_back(&consumer);
    }
    const std::set<Uuid> tight = too_tight_for(missing);
    Progress progress("Writing providers", wanted_->providers.size());
    for (const Provider* provider : wanted_->parents_first()) {
      write_provider(*provider, tight.contains(provider->uuid));
      progress.advance();
    }
    write_consumers(std::move(missing));
    for (const auto& uuid : tight) {
      const Provider& provider = wanted_->providers.at(uuid);
      replace(provider, "inventories", [&](JsonWriter& out) { write_inventories(out, provider.inventories); });
    }
    for (const auto& path : custom_paths(found_, *wanted_)) remote_->send("DELETE", path);
  }

 private:
  // Of the custom names that `side` has and `other` lacks.
  static std::vector<std::string> custom_paths(const Contents& side, const Contents& other) {
    std::vector<std::string> paths;
    for (const auto& [kind, names] : side.names) {
      for (const auto& name : names) {
        if (is_custom_name(name) && !other.names.at(kind).contains(name)) paths.push_back(path_to(kind, name));
      }
    }
    return paths;
  }

  // One that differs is written anew: a type cannot be taken away, and its old share may be in another's way.
  void remove_stale_consumers() {
    std::erase_if(found_.consumers, [&](const auto& entry) {
      const Consumer& old = entry.second;
      const auto kept = wanted_->consumers.find(old.uuid);
      if (kept != wanted_->consumers.end() && kept->second.allocations == old.allocations &&
          kept->second.project == old.project && kept->second.user == old.user && kept->second.type == old.type) {
        return false;
      }
      remote_->send("DELETE", "/allocations/" + old.uuid.text());
      return true;
    });
  }

  // Those that stay first give up a name or parent that they will lose, since another provider may need it.
  void remove_stale_providers() {
    auto order = found_.parents_first();
    std::ranges::reverse(order);
    for (const Provider* listed : order) {
      Provider& old = found_.providers.at(listed->uuid);
      const auto kept = wanted_->providers.find(old.uuid);
      if (kept == wanted_->providers.end()) {
        remote_->send("DELETE", path_to(old));
      } else if (kept->second.name != old.name || kept->second.parent != old.parent) {
        old.name = old.uuid.text();
        if (kept->second.parent != old.parent) old.parent.reset();
        write_identity(old, false);
      }
    }
  }

  // The providers that would refuse these consumers, because their inventory shrank after the claims were made.
  [[nodiscard]] std::set<Uuid> too_tight_for(const std::vector<const Consumer*>& consumers) const {
    std::map<std::pair<Uuid, Symbol>, std::int64_t> used;
    for (const auto& [uuid, consumer] : wanted_->consumers) {
      for (const auto& held : consumer.allocations) used[{held.provider, held.resource}] += held.amount;
    }
    std::set<Uuid> tight;
    for (const Consumer* consumer : consumers) {
      for (const auto& held : consumer->allocations) {
        const Inventory* inventory = wanted_->providers.at(held.provider).inventory(held.resource);
        // A full one counts too, since the target may round the ratio down.
        if (inventory == nullptr || !inventory->allows_unit(held.amount) ||
            used[{held.provider, held.resource}] >= inventory->capacity()) {
          tight.insert(held.provider);
        }
      }
    }
    return tight;
  }

  void write_identity(const Provider& provider, bool is_new) {
    const std::string body = json_object([&](JsonWriter& out) {
      if (is_new) out.field("uuid", provider.uuid);
      out.field("name", provider.name).key("parent_provider_uuid");
      provider.parent ? out.value(*provider.parent) : out.null();
    });
    remote_->send(is_new ? "POST" : "PUT", is_new ? "/resource_providers" : path_to(provider), body);
  }

  void replace(const Provider& provider, const std::string& part, const std::function<void(JsonWriter&)>& write) {
    const std::int64_t generation = remote_->get(path_to(provider))["generation"].integer();
    remote_->send("PUT", path_to(provider) + '/' + part, json_object([&](JsonWriter& out) {
                    write(out.field("resource_provider_generation", generation).key(part));
                  }));
  }

  void write_provider(const Provider& provider, bool widened) {
    constexpr double kWideRatio = 1024;
    const auto [entry, is_new] = found_.providers.try_emplace(provider.uuid);
    const Provider& old = entry->second;
    if (is_new || old.name != provider.name || old.parent != provider.parent) write_identity(provider, is_new);
    std::vector<Inventory> inventories = provider.inventories;
    if (widened) {
      for (auto& held : inventories)
        held = {.resource = held.resource, .total = kMaxAmount, .allocation_ratio = kWideRatio};
    }
    if (inventories != old.inventories) {
      replace(provider, "inventories", [&](JsonWriter& out) { write_inventories(out, inventories); });
    }
    if (provider.traits != old.traits)
      replace(provider, "traits", [&](JsonWriter& out) { out.value(provider.traits); });
    if (provider.aggregates != old.aggregates) {
      replace(provider, "aggregates", [&](JsonWriter& out) { out.value(provider.aggregates); });
    }
  }

  // From 1.38 on a type is compulsory, so consumers with none go at the version before.
  void write_consumers(std::vector<const Consumer*> consumers) {
    Progress progress("Writing consumers", consumers.size());
    const auto untyped = std::ranges::partition(consumers, [&](const Consumer* consumer) {
      return !consumer->type.empty() && remote_->version() > kLastUntypedVersion;
    });
    for (const bool typed : {true, false}) {
      auto rest = typed ? std::span(consumers.begin(), untyped.begin()) : std::span(untyped.begin(), untyped.end());
      while (!rest.empty()) {
        const auto batch = rest.first(std::min(rest.size(), kConsumersPerRequest));
        const std::string body = json_object([&](JsonWriter& out) {
          for (const Consumer* one : batch) out.object(one->uuid, [&] { write_new_consumer(out, *one, typed); });
        });
        remote_->send("POST", "/allocations", body, typed ? remote_->version() : kLastUntypedVersion);
        progress.advance(batch.size());
        rest = rest.subspan(batch.size());
      }
    }
  }

  Remote* remote_;
  const Contents* wanted_;
  Contents found_;
};

}  // namespace

void upload(Remote& remote, const Contents& wanted, bool prune) {
  Upload steps(remote, wanted);
  steps.check_vocabulary();
  if (!prune) steps.refuse_strangers();
  try {
    steps.run();
  } catch (const Error& error) {
    fail(error.fault(), "{}\nThe export is incomplete; run it again before anything uses the target.", error.what());
  }
}

}  // namespace berth::transfer
