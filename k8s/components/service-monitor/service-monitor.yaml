apiVersion: v1
kind: Service
metadata:
  name: millrace-metrics
  labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: metrics }
spec:
  clusterIP: None
  # Pods are not ready while the store is away, which is when their metrics matter most.
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: millrace }
  ports:
    - { name: http, port: 7400, targetPort: http }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: millrace
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: metrics }
  endpoints:
    - { port: http, path: /metrics, interval: 15s }
