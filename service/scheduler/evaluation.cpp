#include "service/scheduler/evaluation.h"

#include <cmath>
#include <limits>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"
#include "service/scheduler/leaders.h"

namespace berth {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

constexpr std::size_t kFewestPagesForFloors = 8;

constexpr Mask kEveryRow = [] {
  Mask rows{};
  rows.fill(1);
  return rows;
}();

// Faster than assignment, for which compilers pick a string instruction that is slow to start.
BERTH_VECTORISED int open_rows(Mask& __restrict open, const Mask& rows) {
  int count = 0;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    open[row] = rows[row] & 1;
    count += open[row];
  }
  return count;
}

const Mask* rows_in_scope(const NodePage& page, const NodeSet* among) {
  if (among != nullptr) return among->rows(page.first_id() / kPageRows);
  if (page.node_count() == static_cast<int>(kPageRows)) return &kEveryRow;  // It stays in the cache.
  return page.node_count() > 0 ? &page.present() : nullptr;
}

Mask only_row(NodeId id) {
  Mask open{};
  open[id % kPageRows] = 1;
  return open;
}

Column<float> compute_column(const PageFunction& function, const NodePage& page, const Mask& open) {
  Column<float> values;
  clear(values);
  if (function) function(page, open, values);
  return values;
}

}  // namespace

void NodeSet::insert(NodeId id) {
  const std::size_t page = id / kPageRows;
  if (page >= masks_.size()) masks_.resize(page + 1);
  if (!masks_[page]) masks_[page] = Cow(Mask{});
  masks_[page].edit()[id % kPageRows] = 1;
}

Evaluation::Evaluation(const Fleet& fleet, const Chain& chain, const Workload& workload, bool arriving,
                       std::optional<NodeId> home)
    : chain_(&chain),
      question_{fleet, workload, chain.indexes, arriving, home, chain.charged, chain.node_filters},
      fitter_(fleet, workload) {
  throw_if_cancelled();  // Every search comes by here.
  filters_.reserve(chain.filters.size());
  for (const auto& step : chain.filters) {
    auto& note = filters_.emplace_back(step.filter->prepare(question_)).note;
    if (note) notes_.emplace_back(step.name, std::move(note));
  }
  if (Filtering keeping = keep_what_it_has(fleet, workload); keeping.miss) filters_.push_back(std::move(keeping));
  for (std::size_t at = 0; at < chain.weighers.size(); ++at) {
    const auto& step = chain.weighers[at];
    Weighing weighing = step.weigher->prepare(question_);
    if (weighing.note) notes_.emplace_back(step.name, std::move(weighing.note));
    if (weighing.cost || weighing.bound) terms_.push_back({at, std::move(weighing), step.multiplier});
  }
}

bool Evaluation::fits(NodeId id) { return fitter_.fits(question_.fleet.page_of(id), id % kPageRows); }

std::optional<std::size_t> Evaluation::late_refusal(NodeId id) {
  const bool has_room = fits(id);
  for (std::size_t at = 0; at < filters_.size(); ++at) {
    const Filtering& filtering = filters_[at];
    if (is_put_off(filtering) && !(tolerant_ && filtering.best_effort) &&
        filtering.node_miss(question_.fleet.node(id)) > 0)
      return at;
  }
  return has_room ? std::nullopt : std::optional(chain_->filters.size());
}

std::string Evaluation::name_of(std::size_t filter) const {
  return filter < chain_->filters.size() ? chain_->filters[filter].name : std::string(kClaimCheck);
}

std::vector<const Chain::FilterStep*> Evaluation::active_filters() const {
  std::vector<const Chain::FilterStep*> steps;
  for (std::size_t at = 0; at < chain_->filters.size(); ++at) {
    if (filters_[at].miss && !filters_[at].best_effort) steps.push_back(&chain_->filters[at]);
  }
  return steps;
}

int Evaluation::filter(const NodePage& page, Mask& open, int left, int* removed) {
  for (std::size_t at = 0; at < filters_.size() && left > 0; ++at) {
    if (!filters_[at].miss || is_put_off(filters_[at]) || (tolerant_ && filters_[at].best_effort)) continue;
    const int before = std::exchange(left, close_missed(open, compute_column(filters_[at].miss, page, open)));
    if (removed != nullptr) removed[at] += before - left;
  }
  return left;
}

int Evaluation::count_passing(const NodePage& page, int* removed) {
  const auto is_quick = [this](const Filtering& each) { return !each.miss || each.missed || is_put_off(each); };
  int left = page.node_count();
  if (!std::ranges::all_of(filters_, is_quick)) {
    Mask open = page.present();
    return filter(page, open, left, removed);
  }
  RowSet gone;
  for (std::size_t at = 0; at < filters_.size(); ++at) {
    if (!filters_[at].missed || is_put_off(filters_[at])) continue;
    gone |= filters_[at].missed(page);
    const int before = std::exchange(left, page.node_count() - static_cast<int>(gone.count()));
    removed[at] += before - left;
  }
  return left;
}

Column<float> Evaluation::tolerated_miss(const NodePage& page, const Mask& open) {
  Column<float> sum{};
  for (const auto& filtering : filters_) {
    if (!filtering.best_effort) continue;
    const auto miss = compute_column(filtering.miss, page, open);
    for (std::size_t row = 0; row < kPageRows; ++row) sum[row] += miss[row] > 0 ? miss[row] : 0;
  }
  return sum;
}

float Evaluation::beyond_bound(const NodePage& page, std::size_t row) const {
  float sum = 0;
  for (const Term& term : terms_) sum += term.is_bounded() ? term.factor * term.weighing.beyond_bound(page, row) : 0;
  return sum;
}

const Column<float>& Evaluation::weigh(const NodePage& page, const Mask& open) {
  weigh_bounds(page, open);
  if (std::ranges::none_of(terms_, &Term::is_bounded)) return costs_;
  for (std::size_t row = 0; row < kPageRows; ++row) costs_[row] += open[row] != 0 ? beyond_bound(page, row) : 0;
  return costs_;
}

const Column<float>& Evaluation::weigh_bounds(const NodePage& page, const Mask& open) {
  clear(costs_);
  Column<float> values;
  for (const Term& term : terms_) {
    const bool is_in_place = &term == terms_.data() && term.factor == 1;
    if (!is_in_place) clear(values);
    Column<float>& out = is_in_place ? costs_ : values;
    term.is_bounded() ? term.weighing.bound(page, open, out) : term.weighing.find_cost(page, open, out);
    if (!is_in_place) add_scaled(costs_, values, term.factor);
  }
  return costs_;
}

void Evaluation::weigh_terms(const NodePage& page, const Mask& open) {
  term_values_.resize(terms_.size());
  for (std::size_t at = 0; at < terms_.size(); ++at) {
    auto& [cost, rebate] = term_values_[at];
    clear(cost);
    terms_[at].weighing.find_cost(page, open, cost);
    rebate = compute_column(terms_[at].weighing.rebate_taken, page, open);
    add_scaled(cost, rebate, 1);
  }
}

// A rebate is in units of slowdown, which scaling does away with.
std::vector<float> Evaluation::parts_of(std::size_t row, bool scaled) const {
  std::vector<float> parts(2 * chain_->weighers.size());
  for (std::size_t at = 0; at < terms_.size(); ++at) {
    const Term& term = terms_[at];
    parts[2 * term.weigher] += (scaled ? 1 : term.factor) * term_values_[at].cost[row];
    if (!chain_->min_max) parts[(2 * term.weigher) + 1] -= term.factor * term_values_[at].rebate[row];
  }
  return parts;
}

void Evaluation::add_parts(std::span<ScoredNode> nodes) {
  std::vector<ScoredNode*> by_id;
  for (auto& node : nodes) by_id.push_back(&node);
  std::ranges::sort(by_id, {}, &ScoredNode::id);
  for (auto first = by_id.begin(); first != by_id.end();) {
    const NodePage& page = question_.fleet.page_of((*first)->id);
    Mask open{};
    auto last = first;
    for (; last != by_id.end() && (*last)->id < page.first_id() + kPageRows; ++last) open[(*last)->id % kPageRows] = 1;
    weigh_terms(page, open);
    for (; first != last; ++first) (*first)->parts = parts_of((*first)->id % kPageRows, false);
  }
}

void Evaluation::rank_scaled(const std::vector<std::pair<const NodePage*, Mask>>& passed, Leaders& leaders) {
  std::vector<std::pair<float, float>> bounds(terms_.size(), {kInfinity, -kInfinity});
  for (const auto& [page, open] : passed) {
    weigh_terms(*page, open);
    for (std::size_t at = 0; at < terms_.size(); ++at) {
      auto& [low, high] = bounds[at];
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (open[row] == 0) continue;
        low = std::min(low, term_values_[at].cost[row]);
        high = std::max(high, term_values_[at].cost[row]);
      }
    }
  }
  for (const auto& [page, open] : passed) {
    weigh_terms(*page, open);
    clear(costs_);
    for (std::size_t at = 0; at < terms_.size(); ++at) {
      const float low = bounds[at].first;
      const float high = terms_[at].weighing.worst.value_or(bounds[at].second);
      Column<float> multipliers;
      multipliers.fill(terms_[at].factor);
      if (terms_[at].weighing.multiplier) terms_[at].weighing.multiplier(*page, open, multipliers);
      // From minus the multiplier for the best to 0 for the worst: Nova's weight, negated.
      Column<float>& values = term_values_[at].cost;
      for (std::size_t row = 0; row < kPageRows; ++row)
        values[row] = high > low ? multipliers[row] * (values[row] - high) / (high - low) : 0;
      add_scaled(costs_, values, 1);
    }
    leaders.offer(*page, open, costs_);
  }
}

void Evaluation::scan(const Scope& scope, Ranking& ranking) {
  const auto pages = question_.fleet.pages();
  const bool budgeted = scope.among == nullptr && question_.fleet.node_count() > chain_->node_budget;
  // The window stays for as many turns as it has pages, so that successive scans find it in the cache.
  const std::size_t window = (chain_->node_budget / kPageRows) + 1;
  const std::size_t first = budgeted ? scope.turn / window * window : 0;
  ranking = {.removed = std::vector<int>(chain_->filters.size() + 1), .best_effort = tolerant_};
  puts_off_ = !scope.counts_all && !chain_->min_max;
  Leaders leaders(*this, scope, ranking.removed);
  std::vector<std::pair<const NodePage*, Mask>> deferred;
  std::size_t passed = 0;
  const bool is_slow =
      !tolerant_ &&
      (std::ranges::any_of(terms_, &Term::is_bounded) ||
       (puts_off_ && std::ranges::any_of(filters_, [](const Filtering& each) { return bool(each.node_miss); })));
  const bool has_floors = scope.among == nullptr && !tolerant_ && !chain_->min_max &&
                          pages.size() >= kFewestPagesForFloors && std::ranges::all_of(terms_, &Term::has_floor);
  for (std::size_t step = 0; step < pages.size(); ++step) {
    if (budgeted && passed >= chain_->node_budget) {
      leaders.settle();
      if (chain_->min_max || !leaders.is_empty()) break;
    }
    const NodePage& page = *pages[(first + step) % pages.size()];
    const Mask* rows = rows_in_scope(page, scope.among);
    if (rows == nullptr) continue;
    if (has_floors) {
      ranking.considered += page.node_count();
      const int left = count_passing(page, ranking.removed.data());
      if (left > 0) leaders.put_off(page);
      passed += left;
      continue;
    }
    Mask open;
    const int considered = open_rows(open, *rows);
    ranking.considered += considered;
    const int left = filter(page, open, considered, ranking.removed.data());
    if (left == 0) continue;
    int unfit = 0;
    if (chain_->min_max) {
      // A node that cannot take the claim must not stretch the scale.
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (open[row] != 0 && !fits(page.first_id() + static_cast<NodeId>(row))) unfit += std::exchange(open[row], 0);
      }
      ranking.removed.back() += unfit;
      deferred.emplace_back(&page, open);
    } else if (is_slow) {
      leaders.put_off(page, open, weigh_bounds(page, open));
    } else {
      unfit = leaders.offer(page, open, weigh_bounds(page, open));
    }
    passed += left - unfit;
  }
  chain_->min_max ? rank_scaled(deferred, leaders) : leaders.settle();
  puts_off_ = false;
  ranking.best = leaders.take();
  if (scope.with_parts && !chain_->min_max) add_parts(ranking.best);
}

Ranking Evaluation::rank(const Scope& scope) {
  Ranking ranking;
  scan(scope, ranking);
  if (ranking.best.empty() && std::ranges::any_of(filters_, &Filtering::best_effort)) {
    tolerant_ = true;
    scan(scope, ranking);
    tolerant_ = false;
  }
  if (!scope.with_parts || ranking.best.empty()) return ranking;
  for (const auto& [plugin, note] : notes_) {
    const std::string text = note(question_.fleet.node(ranking.best.front().id));
    std::string line = fmt::format("{}: {}", plugin, text);
    if (!text.empty() && std::ranges::count(ranking.notes, line) == 0) ranking.notes.push_back(std::move(line));
  }
  return ranking;
}

bool Evaluation::admits(NodeId id) {
  Mask open = only_row(id);
  return fits(id) && filter(question_.fleet.page_of(id), open) > 0;
}

float Evaluation::cost(NodeId id) {
  const NodePage& page = question_.fleet.page_of(id);
  return weigh_bounds(page, only_row(id))[id % kPageRows] + beyond_bound(page, id % kPageRows);
}

ScoredNode Evaluation::score(NodeId id) {
  ScoredNode node{id, cost(id)};
  add_parts({&node, 1});
  return node;
}

std::vector<Miss> Evaluation::misses(const NodePage& page, Mask open) {
  std::vector<Miss> found;
  for (std::size_t at = 0; at <= filters_.size(); ++at) {
    const bool is_claim_check = at == filters_.size();
    const auto miss = is_claim_check ? Column<float>{} : compute_column(filters_[at].miss, page, open);
    for (std::size_t row = 0; row < kPageRows; ++row) {
      if (open[row] == 0) continue;
      const Node& node = *page.node(row);
      if (is_claim_check && !fits(node.id)) {
        found.push_back({node.id, name_of(at), fitter_.why_unfit()});
      } else if (miss[row] > 0) {
        const auto& reason = filters_[at].reason;
        found.push_back({node.id, name_of(at), reason ? reason(node) : "does not pass"});
        open[row] = 0;
      }
    }
  }
  return found;
}

Miss Evaluation::describe_miss(NodeId id) {
  Miss described{id};
  std::vector<std::string> reasons;
  for (std::size_t at = 0; at < filters_.size(); ++at) {
    if (!(compute_column(filters_[at].miss, question_.fleet.page_of(id), only_row(id))[id % kPageRows] > 0)) continue;
    if (reasons.empty()) described.filter = name_of(at);
    reasons.push_back(filters_[at].reason ? filters_[at].reason(question_.fleet.node(id)) : "does not pass");
  }
  if (reasons.empty()) return {id, std::string(kClaimCheck), fitter_.why_unfit()};
  described.reason = join(reasons, "; ");
  return described;
}

NodeSet Evaluation::passing(const NodeSet& among) {
  NodeSet passed;
  for (const auto& page : question_.fleet.pages()) {
    const Mask* rows = rows_in_scope(*page, &among);
    Mask open = rows != nullptr ? *rows : Mask{};
    if (filter(*page, open) == 0) continue;
    for (NodeId row = 0; row < kPageRows; ++row) {
      if (open[row] != 0) passed.insert(page->first_id() + row);
    }
  }
  return passed;
}

float Evaluation::distance(NodeId id) {
  float sum = 0;
  for (const auto& filtering : filters_)
    sum += std::max(compute_column(filtering.miss, question_.fleet.page_of(id), only_row(id))[id % kPageRows], 0.0F);
  return sum;
}

std::vector<NodeId> Evaluation::nearest(const NodeSet* among, std::size_t most) {
  std::set<std::pair<std::pair<float, float>, NodeId>> best;
  for (const auto& page : question_.fleet.pages()) {
    const Mask* rows = rows_in_scope(*page, among);
    if (rows == nullptr) continue;
    Column<std::pair<float, float>> failures_and_distance{};
    for (const auto& filtering : filters_) {
      if (!filtering.miss) continue;
      const auto miss = compute_column(filtering.miss, *page, *rows);
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (!(miss[row] > 0)) continue;
        failures_and_distance[row].first += 1;
        failures_and_distance[row].second += miss[row];
      }
    }
    for (std::size_t row = 0; row < kPageRows; ++row) {
      if ((*rows)[row] == 0 || (best.size() == most && failures_and_distance[row] >= best.rbegin()->first)) continue;
      best.emplace(failures_and_distance[row], page->first_id() + static_cast<NodeId>(row));
      if (best.size() > most) best.erase(std::prev(best.end()));
    }
  }
  std::vector<NodeId> nodes;
  for (const auto& [miss, id] : best) nodes.push_back(id);
  return nodes;
}

std::optional<Miss> Evaluation::nearest_miss(const NodeSet* among) {
  const std::vector<NodeId> nodes = nearest(among, 1);
  return nodes.empty() ? std::nullopt : std::optional(describe_miss(nodes.front()));
}

}  // namespace berth
