package render

import (
	"path"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

var (
	validPluginName = regexp.MustCompile(`^[a-zA-Z0-9-]+/[a-zA-Z0-9_.-]+$`)
	validChecksum   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

type pluginList struct {
	path    *field.Path
	plugins []v1alpha1.Plugin
}

func pluginLists(spec *v1alpha1.RolloutManagerSpec) []pluginList {
	return []pluginList{
		{specPath.Child("plugins", "trafficManagement"), spec.Plugins.TrafficManagement},
		{specPath.Child("plugins", "metric"), spec.Plugins.Metric},
		{specPath.Child("plugins", "step"), spec.Plugins.Step},
	}
}

// validatePlugins finds the entries that would be fatal to every controller that starts.
func validatePlugins(spec *v1alpha1.RolloutManagerSpec) field.ErrorList {
	var errs field.ErrorList
	for _, list := range pluginLists(spec) {
		seen := map[string]bool{}
		for i, plugin := range list.plugins {
			if !seen[plugin.Name] {
				seen[plugin.Name] = true
				errs = append(errs, validatePlugin(list.path.Index(i), plugin)...)
			}
		}
	}
	return errs
}

func validatePlugin(at *field.Path, plugin v1alpha1.Plugin) field.ErrorList {
	var errs field.ErrorList
	if !validPluginName.MatchString(plugin.Name) || path.Clean(plugin.Name) != plugin.Name {
		errs = append(errs, field.Invalid(at.Child("name"), plugin.Name,
			"must have the form owner/name, such as argoproj-labs/gatewayAPI"))
	}
	for i, headers := range plugin.HeadersFrom {
		errs = append(errs,
			objectName(at.Child("headersFrom").Index(i).Child("secretRef", "name"), headers.SecretRef.Name)...)
	}
	location, err := settings.ParsePluginLocation(plugin.Location)
	switch {
	case plugin.Image != nil:
		errs = append(errs, validatePluginImage(at, plugin)...)
	case err != nil:
		errs = append(errs, field.Invalid(at.Child("location"), plugin.Location, err.Error()))
	case location.Scheme == "file" && isOwnDestination(location.Host+location.Path, plugin.Name):
		errs = append(errs, field.Invalid(at.Child("location"), plugin.Location,
			"is where the controller copies the plugin to, which would empty the file; keep it outside "+pluginDir))
	}
	if plugin.SHA256 != "" && !validChecksum.MatchString(plugin.SHA256) {
		errs = append(errs, field.Invalid(at.Child("sha256"), plugin.SHA256, "must be 64 hexadecimal digits in lower case"))
	}
	return errs
}

func validatePluginImage(at *field.Path, plugin v1alpha1.Plugin) field.ErrorList {
	var errs field.ErrorList
	if plugin.Location != "" {
		errs = append(errs, field.Invalid(at.Child("location"), plugin.Location, "contradicts image; set one of the two"))
	}
	if _, err := image.Parse(plugin.Image.Reference); err != nil {
		errs = append(errs, field.Invalid(at.Child("image", "reference"), plugin.Image.Reference, err.Error()))
	}
	if !path.IsAbs(plugin.Image.Path) || path.Clean(plugin.Image.Path) == "/" {
		errs = append(errs,
			field.Invalid(at.Child("image", "path"), plugin.Image.Path, "must be the absolute path of a file"))
	}
	return errs
}

func isOwnDestination(source, name string) bool {
	if !path.IsAbs(source) {
		source = path.Join(workingDir, source)
	}
	return path.Clean(source) == path.Join(pluginDir, name)
}
