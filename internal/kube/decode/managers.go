package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const managerKind = "RolloutManager"

// File is what a manifest file holds.
type File struct {
	Managers []Manager
	// OtherKinds lists the kind of each object that is not a RolloutManager.
	OtherKinds []string
}

// Manager is a RolloutManager with only what its author decides: its name, namespace and spec.
type Manager struct {
	*v1alpha1.RolloutManager
	// Place says where it is in the file.
	Place string
}

// Managers reads the RolloutManagers in a file, including the items of a List. It refuses unknown fields.
func Managers(source io.Reader) (File, error) {
	documents, err := Documents(source)
	if err != nil {
		return File{}, err
	}
	var file File
	for _, document := range documents {
		if err := file.add(fmt.Sprintf("document %d", document.Number), document.Value); err != nil {
			return File{}, err
		}
	}
	return file, nil
}

func (f *File) add(place string, value any) error {
	if items, ok := value.([]any); ok {
		return f.addItems(place, items)
	}
	object, ok := value.(map[string]any)
	if !ok {
		return fmt.Errorf("%s: %w", place, mismatch(nil, value, "a Kubernetes object"))
	}
	kind, _ := object["kind"].(string)
	switch {
	case kind == "":
		return fmt.Errorf("%s: kind: is missing; add kind: %s", place, managerKind)
	case kind == "List" || kind == managerKind+"List":
		items, ok := object["items"].([]any)
		if !ok && object["items"] != nil {
			return fmt.Errorf("%s: %w", place, mismatch(field.NewPath("items"), object["items"], "a list"))
		}
		return f.addItems(place, items)
	case kind == managerKind:
		manager, err := managerFrom(object)
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
		f.Managers = append(f.Managers, Manager{manager, place})
	case typos(kind, managerKind) <= maxTypos:
		return fmt.Errorf("%s: kind: %q is unknown; did you mean %q?", place, kind, managerKind)
	default:
		f.OtherKinds = append(f.OtherKinds, shortened(kind))
	}
	return nil
}

func (f *File) addItems(place string, items []any) error {
	for i, item := range items {
		if err := f.add(fmt.Sprintf("%s, items[%d]", place, i), item); err != nil {
			return err
		}
	}
	return nil
}

func managerFrom(object map[string]any) (*v1alpha1.RolloutManager, error) {
	// The output of kubectl get has a status, whose fields may be those of a newer release.
	delete(object, "status")
	var manager v1alpha1.RolloutManager
	if err := (decoder{strict: true}).decode(nil, object, &manager); err != nil {
		return nil, err
	}
	// Marshalling cannot fail, since the whole object has just been through it.
	spec, _ := json.Marshal(object["spec"])
	if err := checkSize(spec); err != nil {
		return nil, err
	}
	supported := v1alpha1.GroupVersion.String()
	if manager.APIVersion != supported {
		return nil, field.NotSupported(field.NewPath("apiVersion"), shortened(manager.APIVersion), []string{supported})
	}
	if manager.Name == "" {
		return nil, errors.New("metadata.name: is missing; give the RolloutManager a name")
	}
	const advice = "must be a Kubernetes name: lower-case letters, digits and dashes"
	if len(validation.IsDNS1123Subdomain(manager.Name)) > 0 {
		return nil, field.Invalid(field.NewPath("metadata", "name"), shortened(manager.Name), advice)
	}
	if manager.Namespace != "" && len(validation.IsDNS1123Label(manager.Namespace)) > 0 {
		return nil, field.Invalid(field.NewPath("metadata", "namespace"), shortened(manager.Namespace), advice)
	}
	manager.ObjectMeta = metav1.ObjectMeta{Name: manager.Name, Namespace: manager.Namespace}
	return &manager, nil
}
