# With no traffic router, a weight is a share of the pods. Each one here is a whole number of them.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
  namespace: shop
  annotations:
    reloader.stakater.com/auto: "true"
spec:
  replicas: 5
  selector:
    matchLabels:
      app: web
  strategy:
    canary:
      steps:
        - setWeight: 20
        - pause: {}
        - setWeight: 40
        - pause: {}
        - setWeight: 80
        - pause: {}
  template:
    metadata:
      labels:
        app: web
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: web
          image: example.com/web:v1
          envFrom:
            - configMapRef: {name: web, optional: true}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
