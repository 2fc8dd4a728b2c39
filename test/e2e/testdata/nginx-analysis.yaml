# What the app's canary needs to route through NGINX and to be judged by an analysis.
apiVersion: v1
kind: Service
metadata: {name: stable}
spec: {selector: {app: app}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: canary}
spec: {selector: {app: app}, ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app}
spec:
  ingressClassName: nginx
  rules:
    - host: app.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: stable, port: {number: 80}}}}
---
# Only the Secret tells where to measure: at the controller's own health endpoint.
apiVersion: v1
kind: Secret
metadata: {name: probe}
stringData: {url: "http://127.0.0.1:8080/healthz"}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: probe}
spec:
  args:
    - {name: url, valueFrom: {secretKeyRef: {name: probe, key: url}}}
  metrics:
    - {name: answers, provider: {web: {url: "{{args.url}}"}}}
