# Keep only the way in that your cluster has: service, ingress, httpRoute or route. Each leads to the login.
# With none of the four, only kubectl port-forward reaches the dashboard.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: dashboard
  namespace: argo-rollouts
spec:
  dashboard:
    enabled: true
    # With false, those who have the rights can promote, abort and change images.
    readOnly: true
    replicas: 2
    login:
      # The default, Token, needs no issuer.
      mode: OIDC
      # The default is the operator's own image.
      image: registry.example.com/argo-rollouts-manager:v0.2.0
      oidc:
        issuer: https://id.example.com
        clientID: kubernetes
        clientSecretRef:
          name: rollouts-sso
          key: clientSecret
        scopes: [email, groups]
    service:
      type: LoadBalancer
      port: 80
      nodePort: 30310
      loadBalancerClass: example.com/internal
      loadBalancerSourceRanges: [192.0.2.0/24]
      labels:
        exposure: internal
      annotations:
        external-dns.alpha.kubernetes.io/hostname: rollouts.internal.example.com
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
        nginx.ingress.kubernetes.io/proxy-buffer-size: 32k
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
