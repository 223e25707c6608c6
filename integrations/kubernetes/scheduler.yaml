# For kube-scheduler --config. Set the kubeconfig's path and berth's address.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  kubeconfig: /etc/kubernetes/scheduler.conf
extenders:
  - urlPrefix: http://127.0.0.1:8778/k8s
    filterVerb: filter
    prioritizeVerb: prioritize
    # Without it, pods are evicted for one that berth then refuses.
    preemptVerb: preempt
    # A point of berth's counts 10 times this. Each built-in score runs from 0 to 100, with a weight of 1 to 3.
    weight: 5
    nodeCacheCapable: true
    # Pods still schedule while berth is down, without its filters.
    ignorable: true
    httpTimeout: 2s
    # With an https:// urlPrefix:
    # enableHTTPS: true
    # tlsConfig:
    #   caFile: /etc/kubernetes/berth/ca.crt
    #   certFile: /etc/kubernetes/berth/client.crt
    #   keyFile: /etc/kubernetes/berth/client.key
