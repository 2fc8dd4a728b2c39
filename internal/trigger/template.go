package trigger

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger/expression"
)

// These labels are on every object that a run creates.
const (
	LabelRun    = "rolloutmanager.argoproj.io/run"
	LabelAction = "rolloutmanager.argoproj.io/action"
)

// maxPrefix leaves names within the 52 characters of a CronJob, the shortest limit of any kind.
const maxPrefix = 41

var (
	apiVersionPattern = regexp.MustCompile(`^([a-z0-9][-.a-z0-9]*/)?[a-z][-a-z0-9]*$`)
	kindPattern       = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)
	notInNames        = regexp.MustCompile(`[^a-z0-9]+`)
)

func (a *action) compileTemplate(field string, document any) (*expression.Template, error) {
	object, ok := document.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%s: it is not an object; write one manifest, with apiVersion and kind", field)
	}
	// A kind that comes from an expression is checked once the template is filled in.
	if manifest := (&unstructured.Unstructured{Object: object}); !hasComputedKind(manifest) {
		if err := a.checkKind(manifest); err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
	}
	return actionScope.Template(field, object)
}

func hasComputedKind(manifest *unstructured.Unstructured) bool {
	return strings.Contains(manifest.GetAPIVersion()+manifest.GetKind(), "${{")
}

// fixedKind is empty unless a template spells its kind out.
func fixedKind(document any) schema.GroupVersionKind {
	object, _ := document.(map[string]any)
	if manifest := (&unstructured.Unstructured{Object: object}); !hasComputedKind(manifest) {
		return manifest.GroupVersionKind()
	}
	return schema.GroupVersionKind{}
}

func (a *action) checkKind(object *unstructured.Unstructured) error {
	if !apiVersionPattern.MatchString(object.GetAPIVersion()) || !kindPattern.MatchString(object.GetKind()) {
		return fmt.Errorf("apiVersion %.64q and kind %.64q name no kind; set both, such as batch/v1 and Job",
			object.GetAPIVersion(), object.GetKind())
	}
	if len(object.GetAPIVersion()+object.GetKind()) > maxKindBytes {
		return fmt.Errorf("apiVersion and kind are longer than %d bytes together, which a trigger does not support",
			maxKindBytes)
	}
	_, known := defaultOutcomes[object.GroupVersionKind().GroupKind()]
	if a.Wait != nil && a.success == nil && !known {
		return fmt.Errorf("a %s has no default for success; set %s.wait.success", object.GetKind(), a.field)
	}
	return nil
}

// setMetadata gives a filled template its namespace, labels and owner, and a name that is derived from the run.
func (m *Machine) setMetadata(object *unstructured.Unstructured, s step) error {
	if err := s.action.checkKind(object); err != nil {
		return err
	}
	if object.Object["metadata"] == nil {
		delete(object.Object, "metadata")
	}
	if metadata, ok := object.Object["metadata"].(map[string]any); ok {
		// A template that was copied from a cluster has what only the API server may set.
		maps.DeleteFunc(metadata, func(key string, value any) bool {
			return value == nil || key == "uid" || key == "resourceVersion" || key == "managedFields"
		})
	}
	namespace, _, err := unstructured.NestedString(object.Object, "metadata", "namespace")
	if err == nil && namespace != "" && namespace != m.Trigger.Namespace {
		err = fmt.Errorf("metadata.namespace is %.64q, but a trigger creates only in its own; remove it", namespace)
	}
	if err != nil {
		return err
	}
	labels, _, err := unstructured.NestedNullCoercingStringMap(object.Object, "metadata", "labels")
	if err != nil {
		return fmt.Errorf("%w; convert it with string()", err)
	}
	if labels == nil {
		labels = map[string]string{}
	}
	labels[LabelRun] = s.run.ID
	labels[LabelAction] = strings.Trim(s.action.Name, "-_")

	prefix := cmp.Or(object.GetName(), object.GetGenerateName(), m.Trigger.Name+"-"+s.action.Name)
	prefix = notInNames.ReplaceAllString(strings.ToLower(prefix), "-")
	prefix = cmp.Or(strings.Trim(prefix[:min(len(prefix), maxPrefix)], "-"), "run")
	object.SetName(prefix + "-" + digest(s.run.ID, s.action.Name, s.state.Retries))
	object.SetGenerateName("")
	object.SetNamespace(m.Trigger.Namespace)
	object.SetLabels(labels)
	// blockOwnerDeletion stays unset, because setting it takes the right to update the trigger's finalizers.
	object.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: Kind, Name: m.Trigger.Name, UID: m.Trigger.UID,
		Controller: new(true),
	}})
	return nil
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:5])
}

// KindOf returns the kind of something that a run created.
func KindOf(object v1alpha1.CreatedObject) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(object.APIVersion, object.Kind)
}

const maxTemplateBytes = 128 << 10

var errTooLarge = fmt.Errorf("the template is larger than %d KiB, with its aliases written out; shorten it",
	maxTemplateBytes>>10)

// readManifest returns the one document of a ConfigMap's value, or nil if it has none.
func readManifest(text string) (any, error) {
	if len(text) > maxTemplateBytes {
		return nil, errTooLarge
	}
	documents, err := decode.Documents(strings.NewReader(text))
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) > 1:
		return nil, errors.New("it has several documents; give each an action of its own")
	case len(fmt.Sprint(documents[0].Value)) > maxTemplateBytes:
		return nil, errTooLarge
	}
	return documents[0].Value, nil
}
