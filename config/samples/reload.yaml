# Releases a change to a ConfigMap or Secret through the steps of each Rollout that uses it and has the
# annotation reloader.stakater.com/auto: "true". Stable pods keep the ConfigMaps that they were released with.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: reload
  namespace: argo-rollouts
spec:
  reload:
    debounce: 10s
