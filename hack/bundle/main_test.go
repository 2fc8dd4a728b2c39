package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
)

const input = `
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
spec:
  customresourcedefinitions:
    owned: [{name: gadgets.argoproj.io, specDescriptors: [{path: pool.maxSize}]}]
---
{apiVersion: scorecard.operatorframework.io/v1alpha3, kind: Configuration}
---
{apiVersion: argoproj.io/v1alpha1, kind: Gadget}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  template:
    spec:
      serviceAccountName: operator
      containers: [{name: manager, env: [
          {name: NAMESPACE_SCOPED_ARGO_ROLLOUTS, value: "true"}, {name: TZ, value: UTC}]}]
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: lease}, rules: [{resources: [leases]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
roleRef: {kind: Role, name: lease}
subjects: [{kind: ServiceAccount, name: operator}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.argoproj.io}
spec:
  names: {kind: Gadget}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: A gadget.
        properties:
          spec:
            properties:
              autoUpgrade: {type: string, enum: [Patch, Minor], description: "How\nfar."}
              pool: {type: object, properties: {maxSize: {type: integer}}}
`

// generateInto runs the command. Later flags replace the defaults.
func generateInto(dir, stdin, rolloutsImage string, flags ...string) error {
	environment := map[string]string{
		"ARGO_ROLLOUTS_IMAGE": rolloutsImage, "ARGO_ROLLOUTS_DASHBOARD_IMAGE": "mirror.test/dashboard",
	}
	return run(append([]string{
		"--output", dir, "--icon", "../../config/manifests/icon.svg",
		"--version", "v1.2.3", "--image", "mirror.test/operator:1", "--bundle-image", "mirror.test/bundle:1",
	}, flags...), func(name string) string { return environment[name] }, strings.NewReader(stdin))
}

func contents(g Gomega, dir string) map[string]string {
	files := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	})).To(Succeed())
	return files
}

func TestTheBundleFollowsItsInputs(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(generateInto(dir, input, "mirror.test/argo:2")).To(Succeed())
	bundle, err := manifests.GetBundleFromDir(filepath.Join(dir, "bundle"))
	g.Expect(err).NotTo(HaveOccurred())

	csv := bundle.CSV
	g.Expect(csv.Name).To(Equal("argo-rollouts-manager.v1.2.3"))
	g.Expect(csv.Annotations).To(HaveKeyWithValue("olm.skipRange", ">=0.0.0 <1.2.3"))
	g.Expect(csv.Spec.RelatedImages).To(HaveExactElements(
		HaveField("Image", "mirror.test/operator:1"), HaveField("Image", "mirror.test/argo:2"),
		HaveField("Image", "mirror.test/dashboard:2")))
	g.Expect(contents(g, dir)["catalog/argo-rollouts-manager/catalog.yaml"]).
		To(ContainSubstring("\nimage: mirror.test/bundle:1\n"))

	install := csv.Spec.InstallStrategy.StrategySpec
	g.Expect(install.ClusterPermissions).To(BeEmpty())
	g.Expect(install.Permissions).
		To(HaveExactElements(HaveField("Rules", HaveExactElements(HaveField("Resources", []string{"leases"})))))
	container := install.DeploymentSpecs[0].Spec.Template.Spec.Containers[0]
	g.Expect(container.Image).To(Equal("mirror.test/operator:1"))
	g.Expect(container.Env).To(Equal([]corev1.EnvVar{
		{Name: "TZ", Value: "UTC"}, {Name: "INSTALLED_BY", Value: "bundle"},
		{Name: "ARGO_ROLLOUTS_IMAGE", Value: "mirror.test/argo:2"},
		{Name: "ARGO_ROLLOUTS_DASHBOARD_IMAGE", Value: "mirror.test/dashboard:2"},
	}))

	g.Expect(csv.Spec.CustomResourceDefinitions.Owned[0].SpecDescriptors).To(Equal([]operatorsv1alpha1.SpecDescriptor{
		{
			Path: "autoUpgrade", DisplayName: "Auto Upgrade", Description: "How far.",
			XDescriptors: []string{widgetPrefix + "select:Patch", widgetPrefix + "select:Minor"},
		},
		{Path: "pool", DisplayName: "Pool"},
		{Path: "pool.maxSize", DisplayName: "Max Size", XDescriptors: []string{widgetPrefix + "number"}},
	}))
}

func TestASecondRunGivesTheSameFilesAndDropsStrayOnes(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(generateInto(dir, input, "")).To(Succeed())
	first := contents(g, dir)
	g.Expect(os.WriteFile(filepath.Join(dir, "bundle", "manifests", "stray.yaml"), nil, 0o644)).To(Succeed())

	g.Expect(generateInto(dir, input, "")).To(Succeed())
	g.Expect(contents(g, dir)).To(BeComparableTo(first))
}

func TestAMistakeIsNamedAndNothingIsWritten(t *testing.T) {
	changed := func(from, to string) string { return strings.Replace(input, from, to, 1) }
	for message, c := range map[string]struct {
		stdin, rolloutsImage string
		flags                []string
	}{
		`--version "1.2"`:                   {stdin: input, flags: []string{"--version=1.2"}},
		`cannot hold a +`:                   {stdin: input, flags: []string{"--version=1.2.3+dirty"}},
		`--image "Not An Image"`:            {stdin: input, flags: []string{"--image=Not An Image"}},
		`--bundle-image ""`:                 {stdin: input, flags: []string{"--bundle-image="}},
		`ARGO_ROLLOUTS_IMAGE="a:b:c"`:       {stdin: input, rolloutsImage: "a:b:c"},
		`one ClusterServiceVersion`:         {stdin: ""},
		`missing field "pool.size"`:         {stdin: changed("pool.maxSize", "pool.size")},
		`specDescriptor"`:                   {stdin: changed("specDescriptors", "specDescriptor")},
		`gizmos.argoproj.io does not exist`: {stdin: changed("gadgets", "gizmos")},
		`to the account operator`: {
			stdin: changed("ServiceAccount, name: operator", "ServiceAccount, name: other"),
		},
		`Job once: the bundle has no place`: {
			stdin: input + "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: once}}",
		},
	} {
		t.Run(message, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			g.Expect(generateInto(dir, c.stdin, c.rolloutsImage, c.flags...)).To(MatchError(ContainSubstring(message)))
			g.Expect(contents(g, dir)).To(BeEmpty())
		})
	}
}
