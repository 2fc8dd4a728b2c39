# Every image comes from a mirror, and no plugin is downloaded. Put in your own registry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../default
images:
  - name: controller
    newName: registry.example.com/argo-rollouts-manager
    newTag: v0.2.0
patches:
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
                env:
                  - name: ARGO_ROLLOUTS_IMAGE
                    value: registry.example.com/argoproj/argo-rollouts:v1.10.2
                  # Without a tag, each dashboard gets the version of its controller.
                  - name: ARGO_ROLLOUTS_DASHBOARD_IMAGE
                    value: registry.example.com/argoproj/kubectl-argo-rollouts
                  # To use Routes on OpenShift, give the URL of your own copy of the plugin.
                  - name: OPENSHIFT_ROUTE_PLUGIN_LOCATION
                    value: none
