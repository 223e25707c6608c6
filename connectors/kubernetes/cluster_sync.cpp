#include "connectors/kubernetes/cluster_sync.h"

#include "connectors/kubernetes/evictor.h"

namespace berth::kubernetes {

struct ClusterSync::Session {
  Session(Service& service, ClusterSource cluster, const std::function<bool()>& is_leader)
      : source(std::move(cluster)),
        server(source, stop.get_token()),
        may_act([this, is_leader] {
          // Once the lead is lost, what this session has seen can no longer be trusted.
          if (!is_leader()) stop.request_stop();
          return !stop.stop_requested();
        }),
        mirror(service.writer(), service.metrics(), may_act),
        evictor(service, mirror, server, may_act),
        nodes(server, "nodes", "", mirror.node_listener(), service.metrics()),
        pods(server, "pods", "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed", mirror.pod_listener(),
             service.metrics()) {}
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

ClusterSync::ClusterSync(Service& service, std::function<bool()> is_leader)
    : service_(&service),
      is_leader_(std::move(is_leader)),
      ticker_("Kubernetes sync", std::chrono::milliseconds(250), [this] { supervise(); }, Ticker::Start::kLater) {
  const ClusterSource source = service.config()->kubernetes.source;
  if (source.is_set()) ApiServer(source, {}).check();
  reconfigure();
}

void ClusterSync::reconfigure() {
  if (service_->config()->kubernetes.source.is_set()) ticker_.start();
  ticker_.wake();
}

ClusterSync::~ClusterSync() = default;

void ClusterSync::supervise() {
  const ClusterSource source = service_->config()->kubernetes.source;
  if (session_ && (session_->source != source || !session_->may_act())) session_.reset();
  if (!session_ && source.is_set() && is_leader_()) session_ = std::make_unique<Session>(*service_, source, is_leader_);
}

}  // namespace berth::kubernetes
