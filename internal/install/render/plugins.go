package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	// The controller copies each file into plugin-bin, so the source must lie elsewhere.
	pluginImageVolume = "plugin-images"
	pluginImageDir    = "/opt/argo-rollouts/plugin-images"
	// imageUser is the controller image's. Plugin images often run as root, which the pod forbids.
	imageUser = 999
)

// A pluginList is one of the spec's lists, with its key in the ConfigMap.
type pluginList struct {
	key     string
	path    *field.Path
	plugins []v1alpha1.Plugin
}

func pluginLists(spec *v1alpha1.RolloutManagerSpec) []pluginList {
	return []pluginList{
		{plan.KeyTrafficPlugins, specPath.Child("plugins", "trafficManagement"), spec.Plugins.TrafficManagement},
		{plan.KeyMetricPlugins, specPath.Child("plugins", "metric"), spec.Plugins.Metric},
		{plan.KeyStepPlugins, specPath.Child("plugins", "step"), spec.Plugins.Step},
	}
}

// A storedPlugin is what identifies an entry of a list in the ConfigMap.
type storedPlugin struct {
	Name     string `json:"name"`
	Location string `json:"location"`
}

// pluginData returns our keys of the plugin ConfigMap. An empty list has no key.
func (in install) pluginData() (map[string]string, error) {
	if in.facts.Fallback != nil {
		return in.facts.Fallback.Plugins, nil
	}
	data := map[string]string{}
	for _, list := range pluginLists(in.spec) {
		// Apart from its image, a Plugin has the fields that Argo Rollouts reads.
		items := in.loadedPlugins(list)
		for i, item := range items {
			if item.Image != nil {
				items[i].Location, items[i].Image = "file://"+pluginImageDir+"/"+copyName(item), nil
			}
		}
		if len(items) == 0 {
			continue
		}
		encoded, err := yaml.Marshal(items)
		if err != nil {
			return nil, fmt.Errorf("encoding %s: %w", list.key, err)
		}
		data[list.key] = string(encoded)
	}
	return data, nil
}

// loadedPlugins returns what the controller gets for one of the spec's lists.
func (in install) loadedPlugins(list pluginList) []v1alpha1.Plugin {
	if list.key == plan.KeyTrafficPlugins {
		// The route plugin comes last, so that one of that name in the spec wins.
		list.plugins = slices.Concat(list.plugins, in.routePlugin())
	}
	return firstOfEach(list.plugins, pluginName)
}

// listedPlugins returns the spec's plugins of every type, without the repeats that do not count.
func (in install) listedPlugins() []v1alpha1.Plugin {
	var plugins []v1alpha1.Plugin
	for _, list := range pluginLists(in.spec) {
		plugins = append(plugins, firstOfEach(list.plugins, pluginName)...)
	}
	return plugins
}

func (in install) lists(name string) bool {
	return slices.ContainsFunc(in.listedPlugins(), func(plugin v1alpha1.Plugin) bool { return plugin.Name == name })
}

func pluginName(plugin v1alpha1.Plugin) string {
	return plugin.Name
}

// copyName names a plugin's init container and its file. It depends on the source alone, so that
// a list and a template only agree if they mean the same executable.
func copyName(plugin v1alpha1.Plugin) string {
	return "plugin-" + digestOf("%q %q", plugin.Image.Reference, plugin.Image.Path)
}

func (in install) addPluginImages(pod *corev1.PodSpec) {
	controller := &pod.Containers[0]
	mount := corev1.VolumeMount{Name: pluginImageVolume, MountPath: pluginImageDir}
	plugins := slices.DeleteFunc(in.listedPlugins(), func(plugin v1alpha1.Plugin) bool { return plugin.Image == nil })
	for _, plugin := range firstOfEach(plugins, copyName) {
		name := copyName(plugin)
		security := restrictedContainer()
		if !in.facts.AssignsUserIDs {
			security.RunAsUser = new(int64(imageUser))
		}
		pod.InitContainers = append(pod.InitContainers, corev1.Container{
			Name:            name,
			Image:           plugin.Image.Reference,
			ImagePullPolicy: controller.ImagePullPolicy,
			Command:         []string{"cp", literal(plugin.Image.Path), pluginImageDir + "/" + name},
			// A quota may demand resources of every container, and an init container's add nothing to the pod's total.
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

// CheckUserPlugins returns an obstacle if writing the spec's plugin lists would erase a plugin that a user listed.
func CheckUserPlugins(manager *v1alpha1.RolloutManager, operator settings.Settings, facts Facts) error {
	in := install{manager: manager, spec: &manager.Spec, settings: operator, facts: facts}
	var problems []string
	for _, list := range pluginLists(in.spec) {
		if list.key == plan.KeyStepPlugins && len(list.plugins) == 0 {
			// This key is not written while the spec has no step plugins.
			continue
		}
		var items []storedPlugin
		if text := facts.UserPlugins[list.key]; text != "" && yaml.Unmarshal([]byte(text), &items) != nil {
			problems = append(problems, fmt.Sprintf("its key %s is not a list of plugins", list.key))
			continue
		}
		var unlisted []string
		for _, item := range items {
			named := func(plugin v1alpha1.Plugin) bool { return plugin.Name == item.Name }
			// A plugin that the operator adds by itself stands in only for one from the same location.
			same := func(plugin v1alpha1.Plugin) bool { return named(plugin) && plugin.Location == item.Location }
			if !slices.ContainsFunc(list.plugins, named) && !slices.ContainsFunc(in.routePlugin(), same) {
				unlisted = append(unlisted, strconv.Quote(shortened(item.Name)))
			}
		}
		if len(unlisted) > 0 {
			problems = append(problems,
				fmt.Sprintf("its key %s lists %s, which %s lacks", list.key, strings.Join(unlisted, ", "), list.path))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return &plan.Obstacle{Kind: plan.Foreign, Message: fmt.Sprintf(
		"writing the ConfigMap %s would erase what a user put there: %s; "+
			"list those plugins in the spec, or remove them from the ConfigMap",
		PluginConfigMapName, strings.Join(problems, "; "))}
}
