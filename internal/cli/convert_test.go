package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestConvertPrintsAManifestThatRenders(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "values.yaml")
	g.Expect(os.WriteFile(path, []byte("\ufeffcontroller:\r\n  replicas: 5\r\n\"a\\nb\": 1\r\n"), 0o600)).To(Succeed())
	got := run(t, nil, "controller: {replicas: 3}", "convert", "-f", path, "-f", "-", "--name", "main", "-n", "web",
		"--adopt=false")
	g.Expect(got.code).To(BeZero())
	g.Expect(got.stdout).
		To(MatchYAML(manifest("{name: main, namespace: web}", "{ha: {antiAffinity: Preferred, enabled: true, replicas: 3}}")))
	g.Expect(got.stderr).To(HavePrefix(path + ": a b: unknown key"))
	g.Expect(strings.Count(got.stderr, "\n")).To(Equal(1))
	g.Expect(run(t, nil, got.stdout, "render", "-f", "-").stdout).To(ContainSubstring("replicas: 3"))
}

func TestConvertAdoptsAndHonoursNamespaceOverride(t *testing.T) {
	NewWithT(t).Expect(run(t, nil, "namespaceOverride: shop", "convert", "-f", "-", "-n", "web").stdout).
		To(MatchYAML(
			manifest("{name: argo-rollouts, namespace: shop}", "{adopt: true, ha: {antiAffinity: Preferred, enabled: true}}")))
}

func TestConvertFailsWithOneLineAndNoOutput(t *testing.T) {
	for args, want := range map[string]string{
		"":                "convert needs a values file: pass -f VALUES, or -f - for standard input",
		"-f -":            "standard input: controller.image.tag: must be text, but is a number; put it in quotes",
		"-f absent.yaml":  "absent.yaml: no such file or directory",
		"-f - -n A":       `--namespace: "A" is not a namespace's name`,
		"-f - --name a_b": `--name: "a_b" is not a Kubernetes name`,
	} {
		got := run(t, nil, "{unknown: 1, controller: {image: {tag: 1.10}}}", strings.Fields("convert "+args)...)
		NewWithT(t).Expect(got).To(Equal(result{code: 1, stderr: "manager: " + want + "\n"}))
	}
	NewWithT(t).Expect(run(t, nil, strings.Repeat("#", 4<<20+1), "convert", "-f", "-").stderr).
		To(ContainSubstring("limit of 4 MiB"))
}
