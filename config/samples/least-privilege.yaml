# A controller that routes only through NGINX, and lists Secrets only in its own namespace.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: least-privilege
  namespace: argo-rollouts
spec:
  rbac:
    providers:
    - nginx
    listSecrets: false
  # It releases only the Rollouts labelled argo-rollouts.argoproj.io/controller-instance-id: edge.
  # Their analysis templates need that label too.
  instanceID: edge
