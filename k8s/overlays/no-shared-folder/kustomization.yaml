apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: millrace

resources:
  - ../../base

components:
  - ../../components/no-shared-folder
