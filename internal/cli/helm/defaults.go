package helm

import (
	"strings"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

// chartAppVersion is the image tag that version 2.41 of the chart defaults to.
const chartAppVersion = "v1.9.0"

// chartDefaults holds those of the chart's defaults that are not empty, false or zero.
var chartDefaults = tree{
	"installCRDs": true, "keepCRDs": true, "clusterInstall": true, "createClusterAggregateRoles": true,
	"global":             tree{"revisionHistoryLimit": int64(10)},
	"podSecurityContext": tree{"runAsNonRoot": true},
	"containerSecurityContext": tree{
		"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true,
		"capabilities": tree{"drop": []any{"ALL"}}, "seccompProfile": tree{"type": "RuntimeDefault"},
	},
	"serviceAccount": tree{"create": true},
	"controller": tree{
		"replicas": int64(2), "component": "rollouts-controller", "terminationGracePeriodSeconds": int64(30),
		"createClusterRole": true, "createConfigmap": true,
		"image":          defaultImage(settings.DefaultRepository),
		"logging":        tree{"level": "info", "kloglevel": "0", "format": "text"},
		"containerPorts": tree{"metrics": int64(8090), "healthz": int64(8080)},
		"metrics":        tree{"service": tree{"portName": "metrics", "port": int64(8090)}},
		"livenessProbe":  defaultProbe("healthz", 30, 20, 10),
		"readinessProbe": defaultProbe("metrics", 15, 5, 4),
	},
	"providerRBAC": tree{"enabled": true, "providers": tree{
		"istio": true, "smi": true, "ambassador": true, "awsLoadBalancerController": true, "awsAppMesh": true,
		"traefik": true, "apisix": true, "contour": true, "glooPlatform": true, "gatewayAPI": true,
	}},
	"dashboard": tree{
		"replicas": int64(1), "component": "rollouts-dashboard", "createClusterRole": true,
		"image":              defaultImage(settings.DefaultDashboardRepository),
		"logging":            tree{"level": "info", "kloglevel": "0"},
		"podSecurityContext": tree{"runAsNonRoot": true},
		"serviceAccount":     tree{"create": true},
		"service": tree{
			"type": "ClusterIP", "portName": "dashboard", "port": int64(3100), "targetPort": int64(3100),
		},
		"ingress": tree{"paths": []any{"/"}, "pathType": "Prefix"},
	},
	"notifications": tree{"configmap": tree{"create": true}},
}

func defaultImage(repository string) tree {
	registry, repository, _ := strings.Cut(repository, "/")
	return tree{"registry": registry, "repository": repository, "pullPolicy": "IfNotPresent"}
}

func defaultProbe(port string, delay, period, timeout int64) tree {
	return tree{
		"httpGet":             tree{"path": "/" + port, "port": port},
		"initialDelaySeconds": delay, "periodSeconds": period, "timeoutSeconds": timeout,
		"failureThreshold": int64(3), "successThreshold": int64(1),
	}
}
