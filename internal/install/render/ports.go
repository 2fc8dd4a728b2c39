package render

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/flags"
)

const (
	healthPortName  = "healthz"
	healthPort      = 8080
	metricsPortName = "metrics"
	metricsPort     = 8090
)

// portFlags name the port that each flag moves. From 1.9 both spellings for metrics set one variable.
var portFlags = map[string]string{
	"healthzPort": healthPortName, "metricsport": metricsPortName, "metricsPort": metricsPortName,
}

// parsePort returns 0 for what is no port. Like the controller, it takes any base that Go does.
func parsePort(value string) int32 {
	port, err := strconv.ParseUint(value, 0, 16)
	if err != nil {
		return 0
	}
	return int32(port)
}

// portsOf returns the ports that a controller listens on, by their names.
func portsOf(controller corev1.Container) map[string]int32 {
	ports := map[string]int32{healthPortName: healthPort, metricsPortName: metricsPort}
	for _, given := range flags.Parse(controller.Args) {
		if name, port := portFlags[given.Name], parsePort(given.Value); name != "" && port != 0 {
			ports[name] = port
		}
	}
	return ports
}

// followPortFlags comes after the user's patch, which may replace the arguments. The probes go by the ports' names.
func followPortFlags(controller *corev1.Container) {
	listening, usual := portsOf(*controller), portsOf(corev1.Container{})
	for i, port := range controller.Ports {
		// A pod cannot declare one number twice.
		isTaken := slices.ContainsFunc(controller.Ports, func(other corev1.ContainerPort) bool {
			return usual[other.Name] == 0 && other.ContainerPort == listening[port.Name]
		})
		if port.ContainerPort == usual[port.Name] && !isTaken {
			controller.Ports[i].ContainerPort = listening[port.Name]
		}
	}
}
