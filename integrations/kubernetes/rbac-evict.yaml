# Only for `evict = true` and for the executor.
# To confine evictions to one namespace, bind the role there with a RoleBinding instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-evict
rules:
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # An approved drain cordons its node.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-evict
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: berth-evict
subjects:
  - kind: ServiceAccount
    name: berth
    namespace: berth
