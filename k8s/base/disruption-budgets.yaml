# No pod is ready while the store is away. AlwaysAllow keeps that from blocking the drain of a node.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: millrace-gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: gateway }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: millrace-poller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: poller }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: millrace-splitter
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: splitter }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: millrace-repository
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: repository }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: millrace-delivery
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: delivery }
