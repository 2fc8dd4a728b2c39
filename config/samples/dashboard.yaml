# The dashboard has no login. Keep only the way in that your cluster has, and put your own login before it.
# With none of the three, reach it with kubectl port-forward.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: dashboard
  namespace: argo-rollouts
spec:
  dashboard:
    enabled: true
    # With false, whoever reaches it can promote, abort and change images.
    readOnly: true
    # Without a tag, it gets the controller's version.
    image: quay.io/argoproj/kubectl-argo-rollouts
    resources:
      requests:
        cpu: 10m
        memory: 64Mi
    podTemplate:
      spec:
        terminationGracePeriodSeconds: 5
    ingress:
      ingressClassName: nginx
      annotations:
        nginx.ingress.kubernetes.io/auth-url: https://login.example.com/oauth2/auth
      labels:
        exposure: internal
      hosts:
      - rollouts.example.com
      tls:
      - hosts:
        - rollouts.example.com
        secretName: rollouts-tls
    httpRoute:
      annotations:
        external-dns.alpha.kubernetes.io/ttl: "300"
      labels:
        exposure: internal
      parentRefs:
      - name: internal
        namespace: gateways
        sectionName: https
        port: 443
      hostnames:
      - rollouts.example.com
    route:
      host: rollouts.apps.example.com
      labels:
        exposure: internal
      annotations:
        haproxy.router.openshift.io/ip_allowlist: 192.0.2.0/24
