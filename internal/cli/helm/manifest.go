package helm

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// extraTemplate is the chart's template for the value extraObjects.
const extraTemplate = "extra-manifests.yaml"

var sourceComment = regexp.MustCompile(`(?m)^# Source: .+$`)

// Object is an entry of a release's manifest.
type Object struct {
	schema.GroupKind
	// Namespace is the release's where the manifest names none, even if the kind is cluster-scoped.
	Namespace, Name string

	// source is the template's path. A post-renderer may have dropped it.
	source string
	partOf bool
	// pod is set for a Deployment.
	pod corev1.PodSpec
}

// ObjectOf names an object of a kind that the operator knows.
func ObjectOf(ref plan.Ref) Object {
	return Object{GroupKind: ref.Kind.GVK().GroupKind(), Namespace: ref.Namespace, Name: ref.Name}
}

// Is reports whether both name the same object.
func (o Object) Is(other Object) bool {
	return o.GroupKind == other.GroupKind && o.Namespace == other.Namespace && o.Name == other.Name
}

func (o Object) hasKind(kind plan.Kind) bool {
	return o.GroupKind == kind.GVK().GroupKind()
}

// isExtra reports whether the object is the user's own, and only passed through the chart.
func (o Object) isExtra() bool {
	return !o.partOf || path.Base(o.source) == extraTemplate
}

func (o Object) isController() bool {
	return !o.isExtra() && slices.ContainsFunc(o.pod.Containers, func(c corev1.Container) bool {
		return c.Name == plan.AppName
	})
}

func (r *Release) addManifest(manifest string) error {
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for number := 1; ; number++ {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		var entry manifestEntry
		// The parser's own message may quote a token.
		if err != nil || yaml.Unmarshal(text, &entry) != nil {
			return fmt.Errorf("document %d of its manifest is not a Kubernetes object", number)
		}
		source := strings.TrimPrefix(string(sourceComment.Find(text)), "# Source: ")
		if err := r.addEntry(entry, source); err != nil {
			return fmt.Errorf("document %d of its manifest: %w", number, err)
		}
	}
}

// A manifestEntry is an object, a list of them, or nothing but comments.
type manifestEntry struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec  json.RawMessage `json:"spec"`
	Items []manifestEntry `json:"items"`
}

func (r *Release) addEntry(e manifestEntry, source string) error {
	for _, item := range e.Items {
		if err := r.addEntry(item, source); err != nil {
			return err
		}
	}
	if e.Metadata.Name == "" {
		return nil
	}
	object := Object{
		GroupKind: e.GroupVersionKind().GroupKind(), Namespace: cmp.Or(e.Metadata.Namespace, r.Namespace),
		Name: e.Metadata.Name, source: source, partOf: e.Metadata.Labels[plan.LabelPartOf] == plan.AppName,
	}
	var spec appsv1.DeploymentSpec
	if object.hasKind(plan.Deployment) && yaml.Unmarshal(e.Spec, &spec) != nil {
		return errors.New("its spec is not that of a Deployment")
	}
	object.pod = spec.Template.Spec
	r.Objects = append(r.Objects, object)
	return nil
}
