apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - server.yaml

configMapGenerator:
  - name: valkey-config
    files: [valkey.conf]

labels:
  - pairs: { app.kubernetes.io/name: valkey, app.kubernetes.io/part-of: millrace }
