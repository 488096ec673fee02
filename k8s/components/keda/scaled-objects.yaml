# Each query counts the jobs that can be worked on at once: those that pods have, and those that more pods could start.
# The autoscaler asks for that number divided by `threshold`, rounded up. Without the active jobs it would read a full
# load as none, and remove the pods that carry it.
#
# Several pods report each queue, hence the max. Without metrics, the number of pods stays as it is.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: millrace-splitter
spec:
  scaleTargetRef: { name: millrace-splitter }
  minReplicaCount: 2
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 300 }
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: >-
          sum(max by (route, queue) (millrace_queue_active_jobs{namespace="millrace", queue="split"}
          + millrace_queue_startable_jobs{namespace="millrace", queue="split"}))
        # Splitting keeps a core busy.
        threshold: '1'
        ignoreNullValues: 'false'
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: millrace-delivery
spec:
  scaleTargetRef: { name: millrace-delivery }
  minReplicaCount: 2
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: { stabilizationWindowSeconds: 300 }
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: >-
          sum(max by (route, queue) (millrace_queue_active_jobs{namespace="millrace", queue=~"deliver.*"}
          + millrace_queue_startable_jobs{namespace="millrace", queue=~"deliver.*"}))
        # A delivery mostly waits for its receiver.
        threshold: '4'
        ignoreNullValues: 'false'
