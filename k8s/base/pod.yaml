# A patch for all five Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    spec:
      # Millrace takes up to 25 s to finish or hand back the work in hand, after the gateway's 5 s of preStop.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      # A Service named millrace would otherwise set MILLRACE_PORT to a URL.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: millrace }
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: millrace
          image: millrace
          envFrom:
            - configMapRef: { name: millrace-variables }
            - secretRef: { name: millrace }
          ports:
            - { name: http, containerPort: 7400 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          # /healthz does not look at the store, so an outage restarts nothing.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/millrace, readOnly: true }
            - { name: keys, mountPath: /etc/millrace-keys, readOnly: true }
            - { name: files, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: millrace-config }
        # Settings that name a secret file, such as an SFTP privateKey.
        - name: keys
          secret: { secretName: millrace-keys, optional: true }
        - name: files
          persistentVolumeClaim: { claimName: millrace-files }
        # Room for a zip archive of read.maxArchiveBytes (1 GiB) in each of 8 split jobs: two routes' worth.
        - name: tmp
          emptyDir: { sizeLimit: 9Gi }
