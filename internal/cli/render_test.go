package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func manifest(metadata, spec string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: RolloutManager\nmetadata: " + metadata + "\nspec: " + spec + "\n"
}

var topLevelKind = regexp.MustCompile(`(?m)^kind: (\w+)$`)

func kinds(output string) map[string]int {
	counts := map[string]int{}
	for _, match := range topLevelKind.FindAllStringSubmatch(output, -1) {
		counts[match[1]]++
	}
	return counts
}

func TestRenderPrintsSharedObjectsOnce(t *testing.T) {
	g := NewWithT(t)
	input := manifest("{name: a}", "{namespaceScoped: true}") + "---\n{kind: Namespace}\n---\n" +
		manifest("{name: b, namespace: shop}", "{namespaceScoped: true, networkPolicy: {enabled: false}}")
	got := run(t, nil, input, "render", "-f", "-", "-n", "web")
	g.Expect(got.code).To(BeZero())
	g.Expect(got.stderr).To(Equal("standard input: skipped other kinds: \"Namespace\"\n"))
	g.Expect(kinds(got.stdout)).To(Equal(map[string]int{
		"ClusterRole": 3, "ServiceAccount": 2, "Role": 4, "RoleBinding": 4, "ConfigMap": 2, "Secret": 2,
		"NetworkPolicy": 1, "Deployment": 2, "Service": 2,
	}))
	g.Expect(got.stdout).To(And(ContainSubstring("namespace: web\n"), ContainSubstring("namespace: shop\n")))
}

func TestRenderTakesFactsFromFlagsAndSettingsFromTheEnvironment(t *testing.T) {
	g, input := NewWithT(t), manifest("{name: a}", "{}")
	marks := []string{"kind: ServiceMonitor", "argoproj-labs/openshift", "kind: CustomResourceDefinition", "team: old",
		"mirror.test/argo:v1"}
	plain := run(t, nil, input, "render", "-f", "-")
	full := run(t, map[string]string{"ARGO_ROLLOUTS_IMAGE": "mirror.test/argo:v1"}, input,
		"render", "-filename=-", "--service-monitors", "-routes", "--include-crds", "--selector", "team=old")
	for _, mark := range marks {
		g.Expect(strings.Contains(plain.stdout, mark)).To(BeFalse(), mark)
		g.Expect(strings.Contains(full.stdout, mark)).To(BeTrue(), mark)
	}
}

func TestRenderSaysWhatItLeavesOutOfTheLogin(t *testing.T) {
	g, input := NewWithT(t), manifest("{name: a}", "{dashboard: {enabled: true, service: {}}}")
	g.Expect(run(t, nil, input, "render", "-f", "-").stderr).To(ContainSubstring("set OPERATOR_IMAGE for the image"))
	got := run(t, map[string]string{"OPERATOR_IMAGE": "manager:1"}, input, "render", "-f", "-")
	g.Expect(got.stderr).To(Equal("argo-rollouts/a: left out the login's session key, which the operator makes up\n"))
	g.Expect(got.stdout).To(ContainSubstring("image: manager:1\n"))
}

func TestRenderFailsWithOneLineAndNoOutput(t *testing.T) {
	dir, good := t.TempDir(), manifest("{name: a}", "{}")+"---\n"
	for content, want := range map[string]string{
		good + manifest("{name: b}", "{version: 1.10}"):    "document 2: spec.version: must be text",
		good + manifest("{name: b}", "{image: Not Valid}"): `document 2: spec.image: Invalid value: "Not Valid"`,
		good + manifest("{name: b}", `{"a\nb\e[0m": 1}`):   "document 2: spec.a b�[0m: unknown field",
		"{kind: Deployment}":                               `kind: found no RolloutManager, only "Deployment"`,
		"# nothing\n":                                      "holds no RolloutManager",
	} {
		g, path := NewWithT(t), filepath.Join(dir, "input.yaml")
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		got := run(t, nil, "", "render", "-f", path)
		g.Expect(got.code).To(Equal(1))
		g.Expect(got.stdout).To(BeEmpty())
		g.Expect(got.stderr).To(HavePrefix("manager: " + path + ": " + want))
		g.Expect(strings.Count(got.stderr, "\n")).To(Equal(1))
	}

	g := NewWithT(t)
	g.Expect(run(t, nil, "", "render", "-f", dir).stderr).To(Equal("manager: " + dir + ": is a directory\n"))
	g.Expect(run(t, nil, "", "render", "-f", "absent.yaml").stderr).
		To(Equal("manager: absent.yaml: no such file or directory\n"))
	g.Expect(run(t, nil, "", "render").stderr).To(ContainSubstring("pass -f FILE"))
}

func TestVersionNamesTheBuild(t *testing.T) {
	version, commit = "v1.2.3", "abc123"
	t.Cleanup(func() { version, commit = "", "" })
	NewWithT(t).Expect(run(t, nil, "", "version").stdout).
		To(HavePrefix("argo-rollouts-manager v1.2.3 (commit abc123, go1."))
}
