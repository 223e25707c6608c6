#include "service/planner/annealing.h"

#include <cmath>
#include <random>

#include "base/cancellation.h"
#include "base/clock.h"
#include "models/slowdown/model.h"

namespace berth {
namespace {

using Item = Layout::Item;
using Step = Layout::Step;

constexpr double kRoundsPerItem = 100;
constexpr double kItemsPerMove = 8;  // A small budget needs no longer search than so many items would.
constexpr double kLeastRounds = 1500;
// An estimate of an exchange takes a hundredth of the time of a relocation, which the chain itself must judge.
constexpr int kExchangesPerRound = 100;
constexpr int kPairsLookedAt = 8;
// As shares of the typical change that an exchange makes.
constexpr double kFirstTemperature = 0.07;
constexpr double kLastTemperature = 0.006;

class Annealer {
 public:
  Annealer(Layout& layout, const PlanRequest& request, std::size_t budget)
      : layout_(&layout),
        request_(&request),
        budget_(budget),
        model_(layout.start(), layout.chain().indexes),
        random_(request.seed),
        sites_(layout.start().pages().size() * kPageRows) {
    // The estimate of an exchange is by classes alone, which is not how pairs count where their use is known.
    const SlowdownSources& charged = layout.chain().charged;
    const bool has_matrix = charged.has(SlowdownSource::kMatrix) && !layout.start().matrices().empty();
    const bool has_levels = charged.has(SlowdownSource::kLevels) && knows_of_pairs(layout.start());
    exchanges_ = has_matrix || (has_levels && layout.start().typical_demand() == nullptr);
  }

  Annealed run(double seconds) {
    const Stopwatch watch;
    const double needed =
        request_->effort * kRoundsPerItem * std::min<double>(layout_->size(), kItemsPerMove * budget_);
    const double rounds = std::max(request_->effort * kLeastRounds, needed);
    const double scale = typical_change();
    keep_if_best();
    double progress = seconds > 0 ? 0 : 1;
    std::int64_t round = 0;
    for (; progress < 1; ++round) {
      throw_if_cancelled();
      temperature_ = scale * kFirstTemperature * std::pow(kLastTemperature / kFirstTemperature, progress);
      // While the budget is spent, moves cost more, so that idle ones go home and leave room for better ones.
      surcharge_ = layout_->displaced() + 1 >= budget_ ? surcharge_ + (0.02 * temperature_) : surcharge_ * 0.99;
      relocate();
      for (int count = 0; exchanges_ && count < kExchangesPerRound; ++count) exchange();
      if (!exchanges_ && layout_->start().typical_demand() != nullptr) exchange_busy_for_idle();
      // A schedule that would overrun cools faster instead of stopping hot.
      progress = std::max(static_cast<double>(round) / rounds, (2 * watch.seconds() / seconds) - 1);
    }
    return {best_, static_cast<double>(round) < needed};
  }

 private:
  // What an estimate needs to know of a node.
  struct Site {
    const PairTable* table = nullptr;
    std::vector<Cohort> fixed;  // The residents that are not the layout's to move.
  };

  Item any_item() { return static_cast<Item>(random_() % layout_->size()); }
  double chance() { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; }
  [[nodiscard]] double price(std::span<const Step> steps) const {
    return layout_->added_price(steps) + (surcharge_ * layout_->added_moves(steps));
  }
  [[nodiscard]] bool within_budget(int added) const { return added <= 0 || layout_->displaced() + added <= budget_; }

  const Site& site(NodeId id) {
    Site& known = sites_[id];
    if (known.table != nullptr) return known;
    const Node& node = layout_->start().node(id);
    known = {&model_.pairs_on(node), node.cohorts};
    for (Item item = 0; item < layout_->size(); ++item) {
      const auto& movable = (*layout_)[item];
      if (movable.origin != id) continue;
      const auto same = [&](const Cohort& each) {
        return each.count > 0 && each.slot == movable.cohort.slot && each.vcpus == movable.cohort.vcpus;
      };
      if (const auto found = std::ranges::find_if(known.fixed, same); found != known.fixed.end()) --found->count;
    }
    std::erase_if(known.fixed, [](const Cohort& each) { return each.count == 0; });
    return known;
  }

  // The estimated change on a node when one item takes another's place.
  float replacing(Item leaving, Item coming) {
    const NodeId node = layout_->node_of(leaving);
    const Site& here = site(node);
    const auto beside = [&](const Cohort& other) {
      return here.table->pair_cost((*layout_)[coming].cohort, other) -
             here.table->pair_cost((*layout_)[leaving].cohort, other);
    };
    float change = 0;
    for (const auto& cohort : here.fixed) change += beside(cohort) * static_cast<float>(cohort.count);
    for (const Item other : layout_->items_on(node)) change += other != leaving ? beside((*layout_)[other].cohort) : 0;
    return change;
  }

  double typical_change() {
    constexpr int kSamples = 64;
    std::vector<double> changes;
    for (int sample = 0; sample < kSamples; ++sample) {
      const Item a = any_item();
      const Item b = any_item();
      if (exchanges_ && layout_->node_of(a) != layout_->node_of(b))
        changes.push_back(std::abs(replacing(a, b) + replacing(b, a)));
      if (exchanges_) continue;
      layout_->list_offers(a, random_() % layout_->fleet().pages().size(), offers_);
      if (!offers_.empty()) changes.push_back(std::abs(offers_[random_() % offers_.size()].gain));
    }
    std::erase(changes, 0);
    std::ranges::sort(changes);
    return changes.empty() ? kNoticeableGain : changes[changes.size() * 2 / 3];
  }

  void keep_if_best() {
    const double energy = layout_->cost_change() + layout_->price_paid();
    if (energy >= best_energy_) return;
    best_energy_ = energy;
    best_ = layout_->displacements();
  }

  // Draws the item's next node from a whole page at once, each by its Boltzmann weight.
  void relocate() {
    const Item item = any_item();
    const bool homewards = layout_->is_displaced(item) && random_() % 2 == 0;
    if (!layout_->is_displaced(item) && !within_budget(1)) return;
    layout_->list_offers(
        item, homewards ? (*layout_)[item].origin / kPageRows : random_() % layout_->fleet().pages().size(), offers_);
    const auto noise = [this] { return -temperature_ * std::log(-std::log(chance())); };
    double best = noise();
    std::optional<Step> chosen;
    for (const auto& offer : offers_) {
      const Step step{item, offer.node};
      const double gain = offer.gain - price({&step, 1});
      if (gain + (12 * temperature_) < best) continue;
      if (const double drawn = gain + noise(); drawn > best) {
        best = drawn;
        chosen = step;
      }
    }
    if (chosen && layout_->try_steps({&*chosen, 1})) keep_if_best();
  }

  void exchange() {
    const Item a = any_item();
    const Item b = any_item();
    const std::array steps{Step{a, layout_->node_of(b)}, Step{b, layout_->node_of(a)}};
    if (steps[0].to == steps[1].to || (*layout_)[a].kind == (*layout_)[b].kind) return;
    const int added = layout_->added_moves(steps);
    if (!within_budget(added)) return;
    const double bound = (-temperature_ * std::log(chance())) - price(steps);
    if (replacing(a, b) + replacing(b, a) < bound && can_take_turns(steps) && layout_->try_steps(steps, bound))
      keep_if_best();
  }

  // Where a quiet node is full, a busy workload gets there only in exchange for an idle one. Of a few pairs at random,
  // it tries the one that would even the two nodes' load out most.
  void exchange_busy_for_idle() {
    const auto load = [this](Item item) {
      const NodeId node = layout_->node_of(item);
      return layout_->fleet().page_of(node).demand()->load[node % kPageRows];
    };
    std::array<Step, 2> steps{};
    float most = 0;
    for (int count = 0; count < kPairsLookedAt; ++count) {
      const Item a = any_item();
      const Item b = any_item();
      const float evens = ((*layout_)[a].busy_cores - (*layout_)[b].busy_cores) * (load(a) - load(b));
      if (evens <= most || (*layout_)[a].kind == (*layout_)[b].kind) continue;
      most = evens;
      steps = {Step{a, layout_->node_of(b)}, Step{b, layout_->node_of(a)}};
    }
    if (most == 0 || !within_budget(layout_->added_moves(steps))) return;
    const Fleet& fleet = layout_->fleet();
    const auto fits = [&](const Step& step) {
      return Fitter(fleet, (*layout_)[step.item].workload).fits(fleet.node(step.to));
    };
    if (fits(steps[0]) != fits(steps[1]) && layout_->try_steps(steps, -price(steps))) keep_if_best();
  }

  // Two workloads cannot change places between nodes that are both full.
  [[nodiscard]] bool can_take_turns(std::span<const Step> steps) const {
    const Fleet& fleet = layout_->fleet();
    return std::ranges::any_of(steps, [&](const Step& step) {
      return Fitter(fleet, (*layout_)[step.item].workload).fits(fleet.node(step.to));
    });
  }

  Layout* layout_;
  const PlanRequest* request_;
  std::size_t budget_;
  SlowdownModel model_;
  std::mt19937_64 random_;
  std::vector<Site> sites_;
  bool exchanges_ = false;
  double temperature_ = 0;
  double surcharge_ = 0;
  std::vector<Layout::Offer> offers_;
  std::vector<Step> best_;
  double best_energy_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Annealed anneal(Layout& layout, const PlanRequest& request, std::size_t budget, double seconds) {
  return Annealer(layout, request, budget).run(seconds);
}

}  // namespace berth
