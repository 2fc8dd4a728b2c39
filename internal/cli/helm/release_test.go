package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"os"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const ofChart = "labels: {app.kubernetes.io/part-of: argo-rollouts}"

// workload is a Deployment of the chart.
func workload(name, container, account string) string {
	return "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + ", " + ofChart + "}, " +
		"spec: {template: {spec: {serviceAccountName: " + account + ", containers: [{name: " + container + "}]}}}}\n"
}

var controllerOnly = workload(chartName, chartName, chartName)

func pack(t *testing.T, content []byte) []byte {
	t.Helper()
	g := NewWithT(t)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	g.Expect(writer.Write(content)).To(Equal(len(content)))
	g.Expect(writer.Close()).To(Succeed())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
}

// record returns what Helm stores for a manifest. The other fields are given as YAML.
func record(t *testing.T, manifest, fields string) []byte {
	t.Helper()
	content, err := yaml.YAMLToJSON([]byte("{namespace: ops, manifest: " + strconv.Quote(manifest) + ", " + fields + "}"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return pack(t, content)
}

func mustRead(t *testing.T, data []byte) *Release {
	t.Helper()
	release, err := ReadRelease(data)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return release
}

// Each file is the key "release" of the Secret that this version of Helm wrote for test/e2e/testdata/chart.
func TestReleasesThatHelmWrote(t *testing.T) {
	for _, version := range []string{"3.19.0", "4.2.0"} {
		t.Run(version, func(t *testing.T) {
			g := NewWithT(t)
			data, err := os.ReadFile("testdata/helm-" + version + ".release")
			g.Expect(err).NotTo(HaveOccurred())
			release := mustRead(t, data)
			g.Expect(release.Status).To(Equal(StatusDeployed))
			g.Expect(release.Objects).To(And(HaveLen(10), HaveEach(HaveField("Namespace", HavePrefix("team-")))))
			g.Expect(release.Controller.Name).To(Equal("delivery-argo-rollouts"))
			g.Expect(release.Values()).To(MatchYAML(`{controller: {replicas: 3},
				notifications: {secret: {create: true, items: {slack-token: ` + token + `}},
  notifiers: {service.slack: "token: $slack-token"}}}`))

			result, err := release.Convert("main", nil)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(result.Manager.Spec).
				To(And(HaveField("HA.Replicas", HaveValue(BeEquivalentTo(3))), HaveField("Version", "")))
			g.Expect(result.Notes).To(BeEmpty())
		})
	}
}

func TestReleasesThatAreRefused(t *testing.T) {
	whole := record(t, controllerOnly, "")
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"empty":        {nil, "cannot be read"},
		"cut short":    {whole[:len(whole)-8], "cannot be read"},
		"not JSON":     {pack(t, []byte(token)), "cannot be read"},
		"a bomb":       {pack(t, bytes.Repeat([]byte(" "), maxReleaseBytes+1)), "limit of 32 MiB"},
		"bad manifest": {record(t, controllerOnly+"---\nstringData: {a: *"+token+"}", ""), "document 2 of its manifest"},
		"dashboard": {record(t, workload(chartName, "dashboard", chartName), ""),
			"has no Deployment of Argo Rollouts' controller"},
		"dependencies": {record(t, controllerOnly, "chart: {metadata: {dependencies: [{name: argo-rollouts}]}}"),
			"umbrella chart"},
		"subchart": {record(t, controllerOnly+"# Source: platform/charts/argo-rollouts/templates/deployment.yaml\n", ""),
			"umbrella chart"},
	} {
		_, err := ReadRelease(test.data)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(test.want), Not(ContainSubstring(token)))), name)
	}
}

func TestAManifestMayHoldListsAndEmptyDocuments(t *testing.T) {
	release := mustRead(t, record(t, "---\n# Source: chart/templates/none.yaml\n"+controllerOnly+
		"---\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Service, metadata: {name: a, namespace: other}}]}",
		""))
	NewWithT(t).Expect(release.Objects).To(HaveExactElements(
		And(HaveField("Group", "apps"), HaveField("Namespace", "ops")),
		And(HaveField("Name", "a"), HaveField("Namespace", "other"))))
	NewWithT(t).Expect(release.Values()).To(MatchYAML("{}"))
}

func TestTheStoredChartSaysWhatRuns(t *testing.T) {
	const chart = `chart: {metadata: {appVersion: v1.7.2},
		values: {futureKey: 1, controller: {replicas: 1, image: {registry: mirror.test, tag: ""}}}}, `
	for config, want := range map[string]v1alpha1.RolloutManagerSpec{
		"null":                                 {Adopt: true, Image: "mirror.test/argoproj/argo-rollouts", Version: "v1.7.2"},
		"{controller: {image: {tag: v1.8.0}}}": {Adopt: true, Image: "mirror.test/argoproj/argo-rollouts", Version: "v1.8.0"},
		"{controller: {image: {registry: quay.io}}}":                                         {Adopt: true},
		"{controller: {image: {registry: quay.io}}, argo-rollouts: {clusterInstall: false}}": {Adopt: true},
	} {
		g := NewWithT(t)
		result, err := mustRead(t, record(t, controllerOnly, chart+"config: "+config)).Convert("main", nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(result.Manager.Spec).To(Equal(want), config)
		g.Expect(result.Notes).To(BeEmpty(), config)
	}
}

func TestLivePluginListsWinOverTheValues(t *testing.T) {
	g := NewWithT(t)
	const list = "[{name: a/NAME, location: 'file:///a'}]"
	release := mustRead(t,
		record(t, controllerOnly, "config: {controller: {stepPlugins: "+list+", metricProviderPlugins: "+list+"}}"))

	result, err := release.Convert("main", nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Manager.Spec.Plugins).To(And(HaveField("Step", HaveLen(1)), HaveField("Metric", HaveLen(1))))

	result, err = release.Convert("main", map[string]string{
		"metricProviderPlugins": strings.ReplaceAll(list, "NAME", "live"),
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Manager.Spec.Plugins).To(Equal(v1alpha1.Plugins{
		Metric: []v1alpha1.Plugin{{Name: "a/live", Location: "file:///a"}},
	}))

	_, err = release.Convert("main", map[string]string{"stepPlugins": "{a: b}"})
	g.Expect(err).To(MatchError(HavePrefix("ConfigMap argo-rollouts-config: controller.stepPlugins: must be a list")))
}
