#include "connectors/kubernetes/cluster_sync.h"

namespace berth::kubernetes {

struct ClusterSync::Session {
  Session(const JobContext& context, ClusterSource cluster)
      : source(std::move(cluster)),
        server(source, stop.get_token()),
        may_act([this, replicas = context.replicas] {
          // Once the lead is lost, what this session has seen can no longer be trusted.
          if (!replicas->is_leader()) stop.request_stop();
          return !stop.stop_requested();
        }),
        mirror(*context.writer, *context.metrics, may_act),
        nodes(server, "nodes", "", mirror.node_listener(), *context.metrics),
        pods(server, "pods", "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed", mirror.pod_listener(),
             *context.metrics) {}
  ~Session() { stop.request_stop(); }

  ClusterSource source;
  std::stop_source stop;
  ApiServer server;
  std::function<bool()> may_act;
  Mirror mirror;
  Follower nodes;
  Follower pods;
};

ClusterSync::ClusterSync(JobContext context) : context_(std::move(context)) {
  if (source().is_set()) ApiServer(source(), {}).check();
  reconfigure();
}

void ClusterSync::reconfigure() {
  if (source().is_set()) ticker_.start();
  ticker_.wake();
}

std::shared_ptr<const Mirror> ClusterSync::mirror() const {
  const std::scoped_lock lock(mutex_);
  if (!session_ || !session_->may_act() || !session_->mirror.is_complete()) return nullptr;
  return {session_, &session_->mirror};
}

void ClusterSync::supervise() {
  const std::scoped_lock lock(mutex_);
  if (session_ && (session_->source != source() || !session_->may_act())) {
    session_->stop.request_stop();  // The driver may hold on to it for a moment.
    session_.reset();
  }
  if (!session_ && source().is_set() && context_.replicas->is_leader())
    session_ = std::make_shared<Session>(context_, source());
}

const JobRegistration<ClusterSync> kClusterSyncRegistration;

}  // namespace berth::kubernetes
