// Command bundle generates the OLM bundle, its Dockerfile and a file-based catalog from the output
// of "kustomize build config/manifests". ARGO_ROLLOUTS_IMAGE and ARGO_ROLLOUTS_DASHBOARD_IMAGE
// replace the default images.
//
// It stands in for "operator-sdk generate bundle", which makes no catalog, and whose build from source needs
// over 800 MB of modules.
//
// Usage: bundle --version X.Y.Z --image OPERATOR --bundle-image BUNDLE [flags] < MANIFESTS
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/blang/semver/v4"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/settings"
)

const (
	packageName = "argo-rollouts-manager"
	channelName = "alpha"
)

// release is what differs between two bundles of the same sources.
type release struct {
	version                                                   semver.Version
	operatorImage, bundleImage, rolloutsImage, dashboardImage string
}

func main() {
	if err := run(os.Args[1:], os.Getenv, os.Stdin); err != nil {
		fmt.Fprintln(os.Stderr, "bundle:", err)
		os.Exit(1)
	}
}

func run(args []string, getenv func(string) string, manifests io.Reader) error {
	flags := pflag.NewFlagSet("bundle", pflag.ExitOnError)
	version := flags.String("version", "", "the bundle's semantic version")
	operatorImage := flags.String("image", "", "the operator's image")
	bundleImage := flags.String("bundle-image", "", "the image that the catalog expects the bundle in")
	iconFile := flags.String("icon", "config/manifests/icon.svg", "the icon, an SVG file")
	output := flags.String("output", ".", "the folder that gets bundle/, bundle.Dockerfile and catalog/")
	if err := flags.Parse(args); err != nil {
		return err
	}

	r, err := parseRelease(*version, *operatorImage, *bundleImage, getenv)
	if err != nil {
		return err
	}
	icon, err := os.ReadFile(*iconFile)
	if err != nil {
		return err
	}
	in, err := readSources(manifests)
	if err != nil {
		return err
	}
	generated, err := generate(in, r, icon)
	if err != nil {
		return err
	}
	return write(*output, generated)
}

func parseRelease(version, operatorImage, bundleImage string, getenv func(string) string) (release, error) {
	parsed, err := semver.Parse(strings.TrimPrefix(version, "v"))
	if err == nil && len(parsed.Build) > 0 {
		err = errors.New("an object's name cannot hold a +")
	}
	if err != nil {
		return release{}, fmt.Errorf("--version %q: %w; use the form 1.2.3 or 1.2.3-rc.1", version, err)
	}
	if _, err := image.Parse(operatorImage); err != nil {
		return release{}, fmt.Errorf("--image %q: %w", operatorImage, err)
	}
	if _, err := image.Parse(bundleImage); err != nil {
		return release{}, fmt.Errorf("--bundle-image %q: %w", bundleImage, err)
	}
	// The operator's own parser supplies the defaults, and refuses what the operator would refuse.
	operator, err := settings.FromEnvironment(func(name string) string {
		if name != settings.EnvImage && name != settings.EnvDashboardImage {
			return ""
		}
		return getenv(name)
	})
	if err != nil {
		return release{}, err
	}
	// A mirror needs one exact image, where the operator alone could follow each controller's version.
	dashboard := operator.DashboardImage
	if dashboard.Version() == "" {
		dashboard.Tag = cmp.Or(operator.Image.Tag, settings.DefaultVersion)
	}
	return release{
		version: parsed, operatorImage: operatorImage, bundleImage: bundleImage,
		rolloutsImage: operator.Image.String(), dashboardImage: dashboard.String(),
	}, nil
}

// write empties the bundle first, so that an object which left the sources leaves it too.
func write(root string, generated map[string][]byte) error {
	if err := os.RemoveAll(filepath.Join(root, bundleDir)); err != nil {
		return err
	}
	for name, content := range generated {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// sources is kustomize's output, sorted by what becomes of each object.
type sources struct {
	bases       []*operatorsv1alpha1.ClusterServiceVersion
	deployments []*appsv1.Deployment
	crds        []*apiextensionsv1.CustomResourceDefinition
	// roles and bindings hold the namespaced kinds too, whose fields are a subset.
	roles     []*rbacv1.ClusterRole
	bindings  []*rbacv1.ClusterRoleBinding
	samples   []*unstructured.Unstructured
	scorecard []*unstructured.Unstructured
	// plain objects are shipped as they are.
	plain []*unstructured.Unstructured
}

func readSources(manifests io.Reader) (*sources, error) {
	in := &sources{}
	decoder := yaml.NewYAMLToJSONDecoder(manifests)
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("reading the manifests: %w", err)
		}
		if err := in.add(object); err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	if len(in.bases) != 1 || len(in.deployments) != 1 || len(in.scorecard) != 1 || len(in.samples) == 0 {
		return nil, errors.New(
			"the manifests must hold one ClusterServiceVersion, one Deployment, one scorecard Configuration and a sample")
	}
	return in, nil
}

func (in *sources) add(object *unstructured.Unstructured) error {
	// The subscriber chooses the namespace.
	object.SetNamespace("")
	if object.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
		in.samples = append(in.samples, object)
		return nil
	}
	switch object.GetKind() {
	case operatorsv1alpha1.ClusterServiceVersionKind:
		return appendTyped(&in.bases, object)
	case "Deployment":
		return appendTyped(&in.deployments, object)
	case "CustomResourceDefinition":
		return appendTyped(&in.crds, object)
	case "ClusterRole", "Role":
		return appendTyped(&in.roles, object)
	case "ClusterRoleBinding", "RoleBinding":
		return appendTyped(&in.bindings, object)
	case "Configuration":
		in.scorecard = append(in.scorecard, object)
	case "ConfigMap", "PodDisruptionBudget", "Service":
		in.plain = append(in.plain, object)
	case "Namespace", "ServiceAccount":
		// The subscriber makes the Namespace, and OLM makes the ServiceAccount.
	default:
		return errors.New("the bundle has no place for this kind")
	}
	return nil
}

func appendTyped[T any](list *[]*T, object *unstructured.Unstructured) error {
	typed := new(T)
	*list = append(*list, typed)
	return runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true)
}
