# One server. While it restarts, intake answers 503 and work waits. For failover, use an outside store.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: valkey
spec:
  serviceName: valkey
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: valkey }
  template:
    metadata:
      labels: { app.kubernetes.io/name: valkey }
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: valkey
          image: valkey/valkey:9.1
          command: [valkey-server, /etc/valkey/valkey.conf, --requirepass, $(REDISCLI_AUTH)]
          env:
            # Under this name, valkey-cli finds it too.
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: millrace, key: STORE_PASSWORD }
          ports:
            - { name: valkey, containerPort: 6379 }
          # The port is open while the server loads its data, so a long load is not cut short.
          livenessProbe:
            tcpSocket: { port: valkey }
            periodSeconds: 10
            failureThreshold: 6
          readinessProbe:
            exec: { command: [valkey-cli, -e, ping] }
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: { cpu: '1', memory: 3Gi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/valkey, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: config
          configMap: { name: valkey-config }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: valkey
spec:
  selector: { app.kubernetes.io/name: valkey }
  ports:
    - { name: valkey, port: 6379, targetPort: valkey }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: valkey
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: valkey }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: millrace }
      ports:
        - port: valkey
