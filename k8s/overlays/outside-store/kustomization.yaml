apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: millrace

resources:
  - ../../base

components:
  - ../../components/outside-store

configMapGenerator:
  - name: millrace-variables
    behavior: merge
    literals:
      - STORE_URL=rediss://valkey.example.com:6379
      - STORE_USER=millrace
