# Leaves out the bundled Valkey. The overlay that uses this sets STORE_URL.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target: { labelSelector: app.kubernetes.io/name=valkey }
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Any
      metadata: { name: any }
