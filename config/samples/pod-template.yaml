# A patch of the controller's pod, and a cloud identity for its account.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: pod-template
  namespace: argo-rollouts
spec:
  serviceAccount:
    annotations:
      eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/argo-rollouts
  podTemplate:
    spec:
      priorityClassName: system-cluster-critical
      containers:
      - name: argo-rollouts
        volumeMounts:
        - name: credentials
          mountPath: /etc/credentials
          readOnly: true
      volumes:
      - name: credentials
        secret:
          secretName: metric-provider
