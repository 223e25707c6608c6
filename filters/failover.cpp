#include "models/capacity/failover.h"

#include "base/text.h"

namespace berth {
namespace {

// Its model is made when it is first asked, since a plan prepares many chains that only weigh.
class FailoverCheck {
 public:
  FailoverCheck(const Question& question, const Symbol& scope) : question_(&question), scope_(&scope) {}

  float miss(const Node& node) { return harmed(node) ? 1 : 0; }
  std::string reason(const Node& node) {
    return "would leave too little room for a failure of " +
           quote(model_->name_of(harmed(node).value_or(model_->domain_at(node.id))));
  }

 private:
  std::optional<std::size_t> harmed(const Node& node) {
    if (!model_) model_.emplace(question_->fleet, *scope_, question_->node_filters).expect(question_->workload);
    const auto [known, is_new] = verdicts_.try_emplace(node.id);
    if (is_new) known->second = model_->harmed_by_newcomer(node.id);
    return known->second;
  }

  const Question* question_;
  const Symbol* scope_;
  std::optional<Failover> model_;
  std::map<NodeId, std::optional<std::size_t>> verdicts_;
};

class KeepFailover final : public FailoverKeeper {
 public:
  explicit KeepFailover(Options& options) : scope_(options.text("scope", "node")) {
    if (scope_.text() == "node") scope_ = {};
  }

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto check = std::make_shared<FailoverCheck>(question, scope_);
    return node_by_node(std::bind_front(&FailoverCheck::miss, check), std::bind_front(&FailoverCheck::reason, check));
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kNewcomersOut; }
  [[nodiscard]] const Symbol& scope() const override { return scope_; }

 private:
  Symbol scope_;
};

const Registration<KeepFailover> kRegistration{"failover",
                                               "Keeps room to take in the workloads of any one failed domain."};

}  // namespace
}  // namespace berth
