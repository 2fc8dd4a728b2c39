# Serves metrics with a certificate from OpenShift's service CA. Nothing else differs: the pod
# fixes no user ID, and the operator finds out by itself that the cluster has Routes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../default
patches:
  - patch: |-
      apiVersion: v1
      kind: Service
      metadata:
        name: argo-rollouts-manager-controller-manager-metrics-service
        namespace: argo-rollouts-manager-system
        annotations:
          service.beta.openshift.io/serving-cert-secret-name: argo-rollouts-manager-metrics-tls
  - target:
      kind: Deployment
      name: argo-rollouts-manager-controller-manager
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --metrics-cert-path=/etc/metrics-tls
  - patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: argo-rollouts-manager-controller-manager
        namespace: argo-rollouts-manager-system
      spec:
        template:
          spec:
            containers:
              - name: manager
                volumeMounts:
                  - name: metrics-tls
                    mountPath: /etc/metrics-tls
                    readOnly: true
            volumes:
              - name: metrics-tls
                secret:
                  secretName: argo-rollouts-manager-metrics-tls
