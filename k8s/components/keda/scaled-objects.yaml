# Several pods report each queue, hence the max. A queue shows at most 100 waiting jobs, so one queue can ask for no
# more than 100 / threshold pods. Without metrics, the number of pods stays as it is.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: millrace-splitter
spec:
  scaleTargetRef: { name: millrace-splitter }
  minReplicaCount: 2
  # More than the sum of the routes' `concurrency` would have nothing to do.
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 300 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: sum(max by (route, queue) (millrace_queue_waiting_jobs{namespace="millrace", queue="split"}))
        threshold: '5'
        ignoreNullValues: 'false'
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: millrace-delivery
spec:
  scaleTargetRef: { name: millrace-delivery }
  minReplicaCount: 2
  # More than the sum of the destinations' `concurrency` would have nothing to do.
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 300 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: sum(max by (route, queue) (millrace_queue_waiting_jobs{namespace="millrace", queue=~"deliver.*"}))
        threshold: '10'
        ignoreNullValues: 'false'
