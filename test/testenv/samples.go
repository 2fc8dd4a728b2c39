package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// TriggerAccount is the sample that the sample triggers act as.
const TriggerAccount = "accounts/release-bot.yaml"

// CreateSample creates the objects of a file under config/samples in a namespace, refusing unknown fields.
func (c *Cluster) CreateSample(ctx context.Context, namespace, name string) error {
	objects, err := c.shipped("samples", name)
	if err != nil {
		return err
	}
	for _, object := range objects {
		object.SetNamespace(namespace)
		if err := c.Client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// InstallRolloutCRDs makes a cluster that has no operator serve some of Argo Rollouts' resources, such as "rollouts".
func (c *Cluster) InstallRolloutCRDs(resources ...string) error {
	options := envtest.CRDInstallOptions{MaxTime: startTimeout, ErrorIfPathMissing: true}
	for _, resource := range resources {
		file := filepath.Join(c.Root, "internal", "install", "crds", resource+".argoproj.io.yaml")
		options.Paths = append(options.Paths, file)
	}
	_, err := envtest.InstallCRDs(c.Config, options)
	return err
}

// shipped reads the objects in some files of a directory under config.
func (c *Cluster) shipped(dir string, files ...string) (objects []client.Object, err error) {
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(c.Root, "config", dir, file))
		if err != nil {
			return nil, err
		}
		decoded, err := Decode(string(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, object := range decoded {
			objects = append(objects, object)
		}
	}
	return objects, nil
}
