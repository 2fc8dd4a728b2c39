apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: $NAME
spec:
  replicas: 2
  selector:
    matchLabels:
      app: $NAME
  strategy:
    canary:
      steps:
        - setWeight: 50
        - pause: {}
  template:
    metadata:
      labels:
        app: $NAME
    spec:
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: app
          image: $IMAGE
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
