// Keeps the ledger true to a Kubernetes cluster, and evicts pods for the rescheduler, as [kubernetes] says.
#include "connectors/kubernetes/evictor.h"
#include "service/kubernetes/config.h"

namespace berth::kubernetes {
namespace {

struct Session {
  Session(const JobContext& context, ClusterSource cluster)
      : source(std::move(cluster)),
        server(source, stop.get_token()),
        may_act([this, replicas = context.replicas] {
          // Once the lead is lost, what this session has seen can no longer be trusted.
          if (!replicas->is_leader()) stop.request_stop();
          return !stop.stop_requested();
        }),
        mirror(*context.writer, *context.metrics, may_act),
        evictor(context, mirror, server, may_act),
        nodes(server, "nodes", "", mirror.node_listener(), *context.metrics),
        pods(server, "pods", "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed", mirror.pod_listener(),
             *context.metrics) {}
  ~Session() { stop.request_stop(); }

  ClusterSource source;
  std::stop_source stop;
  ApiServer server;
  std::function<bool()> may_act;
  Mirror mirror;
  Evictor evictor;
  Follower nodes;
  Follower pods;
};

// It starts from a fresh list each time that this replica becomes the leader.
class ClusterSync {
 public:
  // Throws Error if the credentials cannot be read.
  explicit ClusterSync(JobContext context) : context_(std::move(context)) {
    if (source().is_set()) ApiServer(source(), {}).check();
    reconfigure();
  }

  void reconfigure() {
    if (source().is_set()) ticker_.start();
    ticker_.wake();
  }

 private:
  [[nodiscard]] ClusterSource source() const { return context_.config()->of<KubernetesConfig>().source; }

  void supervise() {
    if (session_ && (session_->source != source() || !session_->may_act())) session_.reset();
    if (!session_ && source().is_set() && context_.replicas->is_leader()) session_.emplace(context_, source());
  }

  JobContext context_;
  std::optional<Session> session_;  // The ticker's own.
  Ticker ticker_{"Kubernetes sync", std::chrono::milliseconds(250), [this] { supervise(); }, Ticker::Start::kLater};
};

const JobRegistration<ClusterSync> kClusterSyncRegistration;

}  // namespace
}  // namespace berth::kubernetes
