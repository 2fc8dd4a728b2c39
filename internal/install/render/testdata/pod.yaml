# The fields that shape the controller's pod and its rights.
facts:
  TrustedCA: roots-digest
spec:
  ha: {enabled: true, replicas: 3}
  logging: {level: debug, format: json}
  instanceID: blue
  imagePullSecrets: [{name: registry}]
  serviceAccount:
    annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/rollouts"}
  trustedCA: {name: roots}
  rbac: {providers: [nginx], listSecrets: false}
  plugins:
    trafficManagement:
      - name: argoproj-labs/gatewayAPI
        image: {reference: "example.com/gateway:v1", path: /bin/$(plugin)}
        args: [-kubeClientQPS=40]
    step:
      - name: example/step
        location: https://example.com/step
        headersFrom: [{secretRef: {name: token}}]
        disabled: true
  podTemplate:
    metadata:
      labels: {tier: system}
    spec:
      priorityClassName: important
      containers:
        - {name: sidecar, image: "example.com/sidecar:v1"}
        - name: argo-rollouts
          livenessProbe: {periodSeconds: 5}
          volumeMounts: [{name: token, mountPath: /token}]
      volumes:
        - name: token
          projected: {sources: [{serviceAccountToken: {path: token}}]}
