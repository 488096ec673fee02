# Folder mailboxes, folder destinations and the spill. Every pod must see the same files.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: millrace-files
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 50Gi }
