# What differs between the services. pod.yaml adds what they have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-gateway
  labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: gateway }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: gateway }
    spec:
      containers:
        - name: millrace
          args: [run, --watch, --role, gateway]
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          lifecycle:
            # Goes on serving until the ingress has heard that this pod is leaving.
            preStop: { sleep: { seconds: 5 } }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-poller
  labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: poller }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: poller }
  template:
    metadata:
      labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: poller }
    spec:
      containers:
        - name: millrace
          args: [run, --watch, --role, poller]
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-splitter
  labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: splitter }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: splitter }
  template:
    metadata:
      labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: splitter }
    spec:
      containers:
        - name: millrace
          args: [run, --watch, --role, splitter]
          resources:
            requests: { cpu: '1', memory: 384Mi, ephemeral-storage: 4Gi }
            limits: { memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-repository
  labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: repository }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: repository }
  template:
    metadata:
      labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: repository }
    spec:
      containers:
        - name: millrace
          args: [run, --watch, --role, repository]
          resources:
            requests: { cpu: 250m, memory: 192Mi }
            limits: { memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace-delivery
  labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: delivery }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: delivery }
  template:
    metadata:
      labels: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: delivery }
    spec:
      containers:
        - name: millrace
          args: [run, --watch, --role, delivery]
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
