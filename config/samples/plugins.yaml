# A plugin of each type. Put in your own names and sources, and add the sha256 of each download.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager
metadata:
  name: plugins
  namespace: argo-rollouts
spec:
  plugins:
    metric:
    - name: example/metrics
      location: https://plugins.example.com/metrics-linux-amd64
      # Each key of this Secret is sent as a header of the download.
      headersFrom:
      - secretRef:
          name: plugin-download
    trafficManagement:
    # Under this name the plugin gets the rights that it needs. It is copied from an image, which must have cp.
    - name: argoproj-labs/gatewayAPI
      image:
        reference: registry.example.com/rollouts-plugin-trafficrouter-gatewayapi:v0.13.0
        path: /bin/rollouts-plugin-trafficrouter-gatewayapi
      args:
      - -kubeClientQPS=40
    step:
    # Rollouts skip the steps of a disabled plugin.
    - name: example/approval
      location: https://plugins.example.com/approval-linux-amd64
      disabled: true
