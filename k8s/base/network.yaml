apiVersion: v1
kind: Service
metadata:
  name: millrace-gateway
spec:
  selector: { app.kubernetes.io/name: millrace, app.kubernetes.io/component: gateway }
  ports:
    - { name: http, port: 7400, targetPort: http }
---
# Intake alone. The API, the console and the metrics stay inside the cluster.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: millrace-intake
spec:
  tls:
    - hosts: [millrace.example.com]
      secretName: millrace-tls
  rules:
    - host: millrace.example.com
      http:
        paths:
          - path: /in/
            pathType: Prefix
            backend:
              service: { name: millrace-gateway, port: { name: http } }
