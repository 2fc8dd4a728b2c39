package render

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	// The controller copies each file into plugin-bin, so the source must lie elsewhere.
	pluginImageVolume = "plugin-images"
	pluginImageDir    = "/opt/argo-rollouts/plugin-images"
	// imageUser is the controller image's. Plugin images often run as root, which the pod forbids.
	imageUser = 999
)

// copyName names a plugin's init container and its file. It depends on the source alone, so that
// a list and a template only agree if they mean the same executable.
func copyName(source *v1alpha1.PluginImage) string {
	return "plugin-" + shortDigest(fmt.Appendf(nil, "%q %q", source.Reference, source.Path))
}

func pluginLocation(plugin v1alpha1.Plugin) string {
	if plugin.Image == nil {
		return plugin.Location
	}
	return "file://" + pluginImageDir + "/" + copyName(plugin.Image)
}

func (in install) addPluginImages(pod *corev1.PodSpec) {
	controller := &pod.Containers[0]
	mount := corev1.VolumeMount{Name: pluginImageVolume, MountPath: pluginImageDir}
	for _, plugin := range in.listedPlugins() {
		if plugin.Image == nil {
			continue
		}
		name := copyName(plugin.Image)
		if slices.ContainsFunc(pod.InitContainers, func(c corev1.Container) bool { return c.Name == name }) {
			continue
		}
		security := restrictedContainer()
		if !in.facts.AssignsUserIDs {
			security.RunAsUser = new(int64(imageUser))
		}
		pod.InitContainers = append(pod.InitContainers, corev1.Container{
			Name:            name,
			Image:           plugin.Image.Reference,
			ImagePullPolicy: controller.ImagePullPolicy,
			Command:         []string{"cp", literal(plugin.Image.Path), pluginImageDir + "/" + name},
			// A quota may demand these of every container, and they add nothing to the pod's total.
			Resources:                controller.Resources,
			SecurityContext:          security,
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			VolumeMounts:             []corev1.VolumeMount{mount},
		})
	}
	if len(pod.InitContainers) > 0 {
		mount.ReadOnly = true
		controller.VolumeMounts = append(controller.VolumeMounts, mount)
		pod.Volumes = append(pod.Volumes, emptyDir(pluginImageVolume))
	}
}
