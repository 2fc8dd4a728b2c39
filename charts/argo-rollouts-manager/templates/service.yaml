{{ include "argo-rollouts-manager.load" (list . "operator/v1_service_*") | fromYamlArray | first | toYaml }}
