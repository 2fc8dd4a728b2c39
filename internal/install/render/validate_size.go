package render

import (
	"encoding/json"
	"fmt"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const (
	// No spec up to smallSpecBytes can reach a limit, so most are spared a second rendering.
	smallSpecBytes = 4 << 10
	// maxResourcesBytes is small because each plugin's init container repeats the resources.
	maxResourcesBytes = 4 << 10
	// maxPluginBytes is small because status.lastGood repeats the lists.
	maxPluginBytes = 128 << 10
	// maxObjectBytes leaves room for managedFields, which the API server drops from an object that is too large.
	maxObjectBytes = 512 << 10
	// maxMergedAnnotationBytes is for an object that takes annotations from several fields.
	maxMergedAnnotationBytes = maxAnnotationBytes * 3 / 2
)

// validateSize refuses a spec that would be applied only in part, or whose status could not be stored.
func (in install) validateSize() error {
	if jsonSize(in.spec) <= smallSpecBytes {
		return nil
	}
	if size := jsonSize(in.spec.ControllerResources); size > maxResourcesBytes {
		return tooLarge("spec.controllerResources: has", size, maxResourcesBytes, "name fewer resources")
	}
	plugins, err := in.pluginData()
	if err != nil {
		return err
	}
	if size := textSize(plugins); size > maxPluginBytes {
		return tooLarge("spec.plugins: renders as", size, maxPluginBytes, "list fewer plugins, or shorten their args")
	}

	// Notifications check their own size, and are the slowest part to render.
	manager := *in.manager
	manager.Spec.Notifications = nil
	everything, err := Plan(&manager, in.settings, Facts{
		ServiceMonitors: true, PrometheusRules: true, HTTPRoutes: true, Routes: true,
	})
	if err != nil {
		return err
	}
	for _, step := range everything.Steps {
		for _, object := range step.Objects {
			if err := checkObjectSize(object); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkObjectSize(object plan.Object) error {
	// The data of each ConfigMap has a limit of its own, and its metadata is also the Deployment's.
	if object.Body == nil || object.Kind == plan.ConfigMap {
		return nil
	}
	subject := fmt.Sprintf("spec: gives %s %s", object.Kind, object.Name)
	if size := textSize(object.Body.GetAnnotations()); size > maxMergedAnnotationBytes {
		return tooLarge(subject+" annotations of", size, maxMergedAnnotationBytes,
			"shorten its own, or spec.additionalMetadata.annotations")
	}
	advice := "shorten its own fields, or spec.additionalMetadata"
	if object.Kind == plan.Deployment && object.Name == Name {
		advice = "shorten spec.env, extraCommandArgs, podTemplate, nodePlacement, plugins or additionalMetadata"
	}
	if size := jsonSize(object.Body); size > maxObjectBytes {
		return tooLarge(subject, size, maxObjectBytes, advice)
	}
	return nil
}

func tooLarge(subject string, size, limit int, advice string) error {
	return fmt.Errorf("%s %d bytes, and the limit is %d KiB; %s", subject, size, limit>>10, advice)
}

// jsonSize is zero for what cannot be encoded, which the other checks report.
func jsonSize(value any) int {
	encoded, _ := json.Marshal(value)
	return len(encoded)
}

func textSize(entries map[string]string) (size int) {
	for key, value := range entries {
		size += len(key) + len(value)
	}
	return size
}
