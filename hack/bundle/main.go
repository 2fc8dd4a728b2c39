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
	"github.com/spf13/pflag"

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
