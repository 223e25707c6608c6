#include "service/scheduler/candidates.h"

#include <limits>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "base/error.h"

namespace berth {
namespace {

using Pick = TreeSolver::Pick;
constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();
// Each is some 150 bytes of the reply.
constexpr std::size_t kMaxPicks = 1'000'000;

class CandidateSearch {
 public:
  CandidateSearch(const Fleet& fleet, const CandidateQuery& query, const PlacementConfig& config)
      : fleet_(&fleet),
        query_(&query),
        solver_(fleet, query.request, config.work_limit),
        limit_(std::min(query.limit > 0 ? query.limit : kUnlimited,
                        config.max_candidates > 0 ? config.max_candidates : kUnlimited)),
        first_share_(config.breadth_first && limit_ != kUnlimited ? 1 : kUnlimited),
        found_{solver_.needs()} {
    for (const auto& group : query.request.groups) {
      for (const auto& [resource, amount] : group.resources) {
        if (!fleet.is_shared(resource)) totals_[resource] += amount;
      }
    }
  }

  void run(bool randomize, std::mt19937_64& random) {
    std::vector<const Node*> roots;
    for (const auto& page : fleet_->pages()) {
      add_promising(*page, roots);
      if (randomize) continue;
      first_turns(roots);
      roots.clear();
      if (is_full()) return;
    }
    std::ranges::shuffle(roots, random);
    first_turns(roots);
    while (!waiting_.empty() && !is_full()) {
      const std::size_t share = std::max<std::size_t>((limit_ - found_.size()) / waiting_.size(), 1);
      for (const auto& [root, seen] : std::exchange(waiting_, {})) turn(*root, seen, share);
    }
  }

  Candidates take() { return std::move(found_); }

 private:
  [[nodiscard]] bool is_full() const { return found_.picks.size() / found_.needs.size() >= limit_; }

  // By the columns alone: a tree's room is an upper bound on what it can give.
  void add_promising(const NodePage& page, std::vector<const Node*>& roots) const {
    Mask open = page.present();
    for (const auto& [resource, total] : totals_) {
      const auto& room = page.resource(resource).room;
      const auto wanted = static_cast<std::int32_t>(std::min(total, kMaxAmount));
      for (std::size_t row = 0; row < kPageRows; ++row) open[row] &= static_cast<std::int32_t>(room[row] >= wanted);
    }
    RowSet barred;
    for (const auto& trait : query_->root_traits.none_of) barred |= page.with_trait(trait);
    for (const auto& choices : query_->root_traits.any_of) {
      RowSet allowed;
      for (const auto& trait : choices) allowed |= page.with_trait(trait);
      barred |= ~allowed;
    }
    for (std::size_t row = 0; row < kPageRows; ++row) {
      if (open[row] != 0 && !barred[row]) roots.push_back(page.node(row));
    }
  }

  void first_turns(const std::vector<const Node*>& roots) {
    for (const Node* root : roots) turn(*root, 0, first_share_);
  }

  bool is_wanted(const Node& root, std::span<const Pick> picks) {
    const auto has_sibling = [&](const Pick& a) {
      return std::ranges::any_of(picks, [&](const Pick& b) { return a.tree == b.tree && a.provider != b.provider; });
    };
    if (query_->one_provider_per_tree && std::ranges::any_of(picks, has_sibling)) return false;
    const auto is_private = [&](const Pick& pick) {
      return pick.tree == &root && !pick.provider->has_trait(kSharingTrait);
    };
    if (fleet_->sharing_providers().empty() || std::ranges::any_of(picks, is_private)) return true;
    // Sharing providers alone are reached from many roots.
    std::vector<const Provider*> providers;
    for (const auto& pick : picks) providers.push_back(pick.provider);
    return wholly_shared_.insert(std::move(providers)).second;
  }

  // Takes up to `share` of a root's solutions, after the `skip` that earlier turns saw.
  void turn(const Node& root, std::size_t skip, std::size_t share) {
    if (is_full()) return;
    struct {
      const Node* root;
      std::size_t skip, share, seen;
    } state{&root, skip, share, 0};
    const bool exhausted = solver_.solve(root, [this, &state](std::span<const Pick> picks) {
      if (++state.seen <= state.skip || !is_wanted(*state.root, picks)) return true;
      if (found_.picks.size() + picks.size() > kMaxPicks) {
        throw Error(
            Fault::kInvalid,
            fmt::format("There are more than {} candidates, which is past the work limit. Set a limit.", found_.size()),
            "berth.work_limit");
      }
      found_.picks.insert(found_.picks.end(), picks.begin(), picks.end());
      return --state.share > 0 && !is_full();
    });
    const bool may_have_more = root.providers.size() > 1 || !fleet_->sharing_providers().empty();
    if (!exhausted && may_have_more) waiting_.emplace_back(&root, state.seen);
  }

  const Fleet* fleet_;
  const CandidateQuery* query_;
  TreeSolver solver_;
  std::size_t limit_;
  std::size_t first_share_;
  Candidates found_;
  std::map<Symbol, std::int64_t> totals_;
  std::vector<std::pair<const Node*, std::size_t>> waiting_;
  std::set<std::vector<const Provider*>> wholly_shared_;
};

}  // namespace

Candidates find_candidates(const Fleet& fleet, const CandidateQuery& query, const PlacementConfig& config) {
  thread_local std::mt19937_64 random(Uuid::random().low);
  CandidateSearch search(fleet, query, config);
  search.run(config.randomize, random);
  Candidates found = search.take();
  const std::size_t width = found.needs.size();
  for (std::size_t left = config.randomize ? found.size() : 0; left > 1; --left) {
    const std::size_t other = random() % left;
    for (std::size_t need = 0; need < width; ++need) {
      std::swap(found.picks[((left - 1) * width) + need], found.picks[(other * width) + need]);
    }
  }
  return found;
}

}  // namespace berth
