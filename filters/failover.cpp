#include <list>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "models/capacity/guard.h"

namespace berth {
namespace {

// Guards that no decision is using. Each goes back to the thread that had it last, whose fleet it has followed.
class IdleGuards {
 public:
  std::unique_ptr<FailoverGuard> take() {
    const std::scoped_lock lock(mutex_);
    const auto own = std::ranges::find(guards_, std::this_thread::get_id(), &Entry::first);
    if (own == guards_.end()) return nullptr;
    auto guard = std::move(own->second);
    guards_.erase(own);
    return guard;
  }

  void give_back(std::unique_ptr<FailoverGuard> guard) {
    constexpr std::size_t kMostKept = 3;  // Each holds on to a snapshot of the fleet.
    std::list<Entry> dropped;
    const std::scoped_lock lock(mutex_);
    guards_.emplace_front(std::this_thread::get_id(), std::move(guard));
    if (guards_.size() > kMostKept) dropped.splice(dropped.end(), guards_, std::prev(guards_.end()));
  }

 private:
  using Entry = std::pair<std::thread::id, std::unique_ptr<FailoverGuard>>;

  std::mutex mutex_;
  std::list<Entry> guards_;
};

// It takes a guard when it is first asked, since a plan prepares many chains that only weigh.
class FailoverCheck {
 public:
  FailoverCheck(const Question& question, const Symbol& scope, IdleGuards& idle)
      : question_(&question), scope_(&scope), idle_(&idle) {}
  FailoverCheck(const FailoverCheck&) = delete;
  FailoverCheck& operator=(const FailoverCheck&) = delete;
  // One that a cancellation has stopped halfway is of no more use.
  ~FailoverCheck() {
    if (guard_ && !is_asking_) idle_->give_back(std::move(guard_));
  }

  float miss(const Node& node) { return harmed(node) ? 1 : 0; }
  std::string reason(const Node& node) {
    const auto domain = harmed(node);
    return "would leave too little room for a failure of " +
           quote(guard_->model().name_of(domain.value_or(guard_->model().domain_at(node.id))));
  }

 private:
  std::optional<std::size_t> harmed(const Node& node) {
    const auto [known, is_new] = verdicts_.try_emplace(node.id);
    if (!is_new) return known->second;
    is_asking_ = true;
    if (!guard_) {
      guard_ = idle_->take();
      if (!guard_ || !guard_->can_follow(question_->fleet))
        guard_ = std::make_unique<FailoverGuard>(question_->fleet, *scope_, question_->node_filters);
      guard_->expect(question_->fleet, question_->workload);
    }
    known->second = guard_->harmed_by_newcomer(node.id);
    is_asking_ = false;
    return known->second;
  }

  const Question* question_;
  const Symbol* scope_;
  IdleGuards* idle_;
  std::unique_ptr<FailoverGuard> guard_;
  bool is_asking_ = false;
  std::map<NodeId, std::optional<std::size_t>> verdicts_;
};

class KeepFailover final : public FailoverKeeper {
 public:
  explicit KeepFailover(Options& options) : scope_(options.text("scope", "node")) {
    if (scope_.text() == "node") scope_ = {};
  }

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto check = std::make_shared<FailoverCheck>(question, scope_, idle_);
    return node_by_node(std::bind_front(&FailoverCheck::miss, check), std::bind_front(&FailoverCheck::reason, check));
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kNewcomersOut; }
  [[nodiscard]] const Symbol& scope() const override { return scope_; }

 private:
  Symbol scope_;
  mutable IdleGuards idle_;
};

const Registration<KeepFailover> kRegistration{"failover",
                                               "Keeps room to take in the workloads of any one failed domain."};

}  // namespace
}  // namespace berth
