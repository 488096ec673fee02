# Scales the splitter and delivery on the jobs that can be worked on at once, which it reads from Prometheus.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scaled-objects.yaml

# Otherwise each `kubectl apply` would undo the scaling.
patches:
  - target: { kind: Deployment, labelSelector: 'app.kubernetes.io/component in (splitter, delivery)' }
    patch: |
      - { op: remove, path: /spec/replicas }
