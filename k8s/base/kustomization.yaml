# Needs a namespace and a Secret that you make first: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: millrace

resources:
  - deployments.yaml
  - disruption-budgets.yaml
  - files.yaml
  - network.yaml
  - valkey

configMapGenerator:
  - name: millrace-config
    files: [config/millrace.yaml]
    # The name stays the same, so a change reaches the running pods, which reload it.
    options: { disableNameSuffixHash: true }
  # This name ends in a hash of the content, so a change rolls the pods.
  - name: millrace-variables
    literals: [STORE_URL=redis://valkey:6379]

patches:
  - path: pod.yaml
    target: { kind: Deployment }

images:
  - name: millrace
    newTag: 0.1.0
