#include "sim/ts_dtw/batch_run.h"

#include <numeric>

#include "service/placing/schedule.h"
#include "sim/strategy.h"

namespace berth::sim::ts_dtw {
namespace {

constexpr std::uint64_t kServerUuids = 1;
constexpr std::uint64_t kVmUuids = 2;
constexpr std::uint64_t kJobUuids = 3;

// A baseline names its VM by this trait.
Symbol vm_trait(std::size_t vm) { return Symbol(fmt::format("CUSTOM_VM_{}", vm)); }

class BatchRun {
 public:
  BatchRun(const Setup& setup, Rule rule, const Chain& chain, const Priors& priors)
      : setup_(setup),
        rule_(rule),
        chain_(&chain),
        priors_(&priors),
        baseline_(std::make_shared<Chain>(chain)),
        costs_(setup.servers),
        world_random_(setup.seed),
        noise_random_(setup.seed + 1),
        rule_random_(setup.seed + 2) {
    auto cost_of = [this](NodeId server) { return costs_[server]; };
    baseline_->weighers = {{"baseline", std::make_shared<BaselineWeigher<decltype(cost_of)>>(cost_of)}};
    for (std::size_t server = 0; server < setup.servers; ++server) add_server(server);
  }

  Result run() {
    const std::size_t initial = setup_.servers * kVmsPerServer;
    for (std::size_t at = 0; at < initial; ++at)
      place_at(at % kPrograms.size(), at / kVmsPerServer, at % kVmsPerServer);
    std::vector<std::size_t> programs(setup_.arrivals);
    for (std::size_t at = 0; at < programs.size(); ++at) programs[at] = at % kPrograms.size();
    std::ranges::shuffle(programs, world_random_);
    for (std::size_t next = 0; next < programs.size() || !fleet_.consumers().empty();) {
      advance(next < programs.size());
      for (; next < programs.size() && (next + 1) * setup_.interval_s <= now_s_; ++next) arrive(programs[next], next);
    }
    const auto count = static_cast<double>(started_s_.size());
    return {count / (now_s_ / 60), summed_slowdown_ / count};
  }

 private:
  void add_server(std::size_t server) {
    Wave wave = setup_.wave;
    wave.phase = std::uniform_real_distribution<double>()(world_random_);
    servers_.push_back({wave});
    const Uuid root{kServerUuids, server};
    fleet_.apply(PutProvider{Cow(Provider{.uuid = root, .name = fmt::format("server-{}", server)})});
    for (std::size_t vm = 0; vm < kVmsPerServer; ++vm) {
      fleet_.apply(PutProvider{Cow(Provider{.uuid = {kVmUuids, (server * kVmsPerServer) + vm},
                                            .name = fmt::format("vm-{}-{}", server, vm),
                                            .parent = root,
                                            .inventories = {{kVcpu, 1'000'000}},
                                            .traits = {vm_trait(vm)}})});
    }
  }

  void advance(bool is_watched) {
    now_s_ += kStepSeconds;
    for (ServerModel& server : servers_) {
      const auto slowdowns = server.slowdowns();
      const double work_s = kStepSeconds * (1 - server.wave.at(now_s_));
      for (std::size_t at = 0; at < slowdowns.size(); ++at) {
        Job& job = server.jobs[at];
        const double alone_s = kPrograms[job.program].alone_s;
        job.done += work_s / (alone_s * slowdowns[at]);
        if (job.done < 1) continue;
        summed_slowdown_ += (now_s_ - started_s_[job.number]) / alone_s;
        fleet_.apply(DropConsumer{{kJobUuids, job.number}});
      }
      std::erase_if(server.jobs, [](const Job& job) { return job.done >= 1; });
      if (is_watched) server.sample(now_s_, kWindowSamples, noise_random_);
    }
  }

  void arrive(std::size_t program, std::size_t turn) {
    if (rule_ == Rule::kTsDtw) {
      publish_matches();
      place(program, *chain_, {});
    } else if (rule_ == Rule::kRoundRobin) {
      place_at(program, turn % servers_.size(), (turn / servers_.size()) % kVmsPerServer);
    } else if (rule_ == Rule::kRandom) {
      const std::size_t server = rule_random_() % servers_.size();
      place_at(program, server, rule_random_() % kVmsPerServer);
    } else {
      for (std::size_t at = 0; at < servers_.size(); ++at) {
        costs_[at] = rule_ == Rule::kNol ? servers_[at].jobs.size()
                                         : priors_->fitted_sensitivity(program, sketch_of(servers_[at].counters));
      }
      std::array<int, kVmsPerServer> sizes{};
      for (const Job& job : servers_[std::ranges::min_element(costs_) - costs_.begin()].jobs) ++sizes[job.vm];
      place(program, *baseline_, {vm_trait(std::ranges::min_element(sizes) - sizes.begin())});
    }
  }

  // What the service's matcher does in the background.
  void publish_matches() {
    std::vector<HistoryMatches::Match> matches;
    for (std::size_t at = 0; at < servers_.size(); ++at) {
      auto excess = priors_->history()->match(sketch_of(servers_[at].counters), servers_[at].jobs.size(), {});
      matches.push_back({{kServerUuids, at}, std::make_shared<const std::vector<float>>(std::move(excess))});
    }
    fleet_.overlays().set(std::make_shared<const HistoryMatches>(priors_->history(), fleet_, matches));
  }

  void place_at(std::size_t program, std::size_t server, std::size_t vm) {
    std::ranges::fill(costs_, 1);
    costs_[server] = 0;
    place(program, *baseline_, {vm_trait(vm)});
  }

  void place(std::size_t program, const Chain& chain, std::vector<Symbol> traits) {
    const Uuid uuid{kJobUuids, started_s_.size()};
    const Workload workload{uuid.text(), Symbol(kPrograms[program].name), {{kVcpu, 1}}, {std::move(traits)}};
    std::vector<Change> changes;
    Transaction transaction(fleet_, changes, static_cast<Timestamp>(now_s_));
    if (schedule(transaction, chain, workload).is_refusal())
      invalid("[chain:ts_dtw] refuses an application, and this experiment must place them all");
    const std::uint64_t vm = fleet_.consumer(uuid)->allocations.front().provider.low;
    servers_[vm / kVmsPerServer].jobs.push_back({program, vm % kVmsPerServer, uuid.low});
    started_s_.push_back(now_s_);
  }

  Setup setup_;
  Rule rule_;
  const Chain* chain_;
  const Priors* priors_;
  std::shared_ptr<Chain> baseline_;
  std::vector<float> costs_;
  std::mt19937_64 world_random_;
  std::mt19937_64 noise_random_;
  std::mt19937_64 rule_random_;
  Fleet fleet_;
  std::vector<ServerModel> servers_;
  std::vector<double> started_s_;  // By job.
  double now_s_ = 0;
  double summed_slowdown_ = 0;
};

}  // namespace

Result run_batch(const Setup& setup, Rule rule, const Chain& chain, const Priors& priors) {
  return BatchRun(setup, rule, chain, priors).run();
}

}  // namespace berth::sim::ts_dtw
