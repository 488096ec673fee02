# Leaves out the ReadWriteMany claim, for routes and a spill that use no folder. /data is then read-only, so a folder
# that is still configured fails instead of keeping files where no other pod sees them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: millrace-files }
  - target: { kind: Deployment, labelSelector: app.kubernetes.io/name=millrace }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: every-service }
      spec:
        template:
          spec:
            containers:
              - name: millrace
                volumeMounts:
                  - { mountPath: /data, $patch: delete }
            volumes:
              - { name: files, $patch: delete }
