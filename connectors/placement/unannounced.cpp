#include "connectors/placement/unannounced.h"

#include "connectors/placement/reading.h"

namespace berth::transfer {
namespace {

constexpr std::size_t kMostCandidateQueries = 3;
// Every full provider is asked after within so many rounds.
constexpr std::size_t kRoundsForTheFull = 20;

bool is_in_use(const Provider& provider) { return std::ranges::any_of(provider.inventories, &Inventory::used); }

// The request that most of these providers have an inventory for. Of several, memory comes first, as it is seldom all
// taken to the last megabyte.
std::optional<Amount> commonest_request(const Fleet& fleet, const std::set<Uuid>& providers,
                                        std::span<const Amount> tried) {
  std::map<std::tuple<Symbol, std::int64_t>, std::pair<int, bool>> counts;
  for (const Uuid& uuid : providers) {
    for (const Inventory& each : fleet.provider(uuid)->inventories) {
      const std::int64_t least = (each.min_unit + each.step_size - 1) / each.step_size * each.step_size;
      if (std::ranges::count(tried, Amount{each.resource, least}) > 0) continue;
      auto& [count, is_memory] = counts[{each.resource, least}];
      ++count;
      is_memory = each.resource == kMemoryMb;
    }
  }
  const auto best = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  if (best == counts.end()) return std::nullopt;
  return Amount{std::get<0>(best->first), std::get<1>(best->first)};
}

bool has_other_use(const Provider& provider, const std::function<std::int64_t(std::string_view)>& used_there) {
  return std::ranges::any_of(provider.inventories,
                             [&](const Inventory& each) { return used_there(each.resource.text()) != each.used; });
}

}  // namespace

std::vector<Uuid> find_unannounced(Remote& remote, const Fleet& fleet, std::span<const Uuid> unchanged,
                                   std::size_t round) {
  std::vector<Uuid> found;
  std::set<Uuid> unseen;
  std::ranges::copy_if(unchanged, std::inserter(unseen, unseen.end()),
                       [&](const Uuid& uuid) { return is_in_use(*fleet.provider(uuid)); });
  for (std::vector<Amount> tried; unseen.size() > 1 && tried.size() < kMostCandidateQueries;) {
    const auto request = commonest_request(fleet, unseen, tried);
    if (!request) break;
    tried.push_back(*request);
    const Json answer =
        remote.get(fmt::format("/allocation_candidates?resources={}:{}", request->resource.text(), request->amount));
    for (const auto& entry : answer["provider_summaries"].members()) {
      const Uuid uuid = Uuid::parse(entry.first).value_or(Uuid());
      const auto used = [&](std::string_view resource) {
        return entry.second["resources"][resource]["used"].integer();
      };
      if (unseen.erase(uuid) > 0 && has_other_use(*fleet.provider(uuid), used)) found.push_back(uuid);
    }
  }
  const std::vector<Uuid> full(unseen.begin(), unseen.end());
  const std::size_t turns = std::min(full.size(), std::max<std::size_t>(2, 1 + (full.size() / kRoundsForTheFull)));
  for (std::size_t turn = 0; turn < turns; ++turn) {
    const Uuid& uuid = full[((round * turns) + turn) % full.size()];
    const auto answer = unless_missing([&] { return remote.get("/resource_providers/" + uuid.text() + "/usages"); });
    const auto used = [&](std::string_view resource) { return answer.value()["usages"][resource].integer(); };
    if (answer && has_other_use(*fleet.provider(uuid), used)) found.push_back(uuid);
  }
  if (unchanged.empty()) return found;
  const Provider& next = *fleet.provider(unchanged[round % unchanged.size()]);
  unless_missing([&] {
    if (!std::ranges::is_permutation(read_aggregates(remote, next.uuid), next.aggregates)) found.push_back(next.uuid);
    return Json();
  });
  return found;
}

}  // namespace berth::transfer
