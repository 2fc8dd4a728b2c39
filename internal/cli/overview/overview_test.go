package overview_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/overview"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func objects(t *testing.T) (all []any) {
	t.Helper()
	data, err := os.ReadFile("testdata/cluster.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(utilyaml.Unmarshal(data, &all)).To(Succeed())
	return all
}

func section[T overview.Item](all []any, kind string, read func(*unstructured.Unstructured) *T) overview.Section[T] {
	var items []*T
	for _, content := range all {
		if object := (&unstructured.Unstructured{Object: content.(map[string]any)}); object.GetKind() == kind {
			items = append(items, read(object))
		}
	}
	return overview.NewSection(items, nil)
}

func overviewOf(all []any) overview.Overview {
	return overview.Overview{
		Installs: section(all, "RolloutManager", overview.ReadInstall),
		Sets:     section(all, "RolloutManagerSet", overview.ReadSet),
		Rollouts: section(all, "Rollout", overview.ReadRollout),
		Triggers: section(all, "RolloutTrigger", overview.ReadTrigger),
		Fleets:   section(all, "RolloutFleet", overview.ReadFleet),
	}
}

func TestGolden(t *testing.T) {
	g := NewWithT(t)
	seen := overviewOf(objects(t))
	encoded, err := json.MarshalIndent(seen, "", "  ")
	g.Expect(err).NotTo(HaveOccurred())
	for path, got := range map[string]string{
		"testdata/tables.golden": seen.Text(overview.Style{}),
		"testdata/short.golden":  seen.Text(overview.Style{Height: 44}),
		"testdata/json.golden":   string(encoded) + "\n",
	} {
		if *update {
			g.Expect(os.WriteFile(path, []byte(got), 0o644)).To(Succeed())
		}
		want, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(got).To(BeComparableTo(string(want)), "if intended, run: go test ./internal/cli/overview -update")
	}
}

func TestColourMovesNothing(t *testing.T) {
	g := NewWithT(t)
	seen := overviewOf(objects(t))
	coloured := seen.Text(overview.Style{Colour: true})
	g.Expect(coloured).To(And(ContainSubstring("\x1b[31mFailure\x1b[0m"), ContainSubstring("\x1b[33mPaused\x1b[0m"),
		ContainSubstring("\x1b[32mAvailable\x1b[0m")))
	g.Expect(regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(coloured, "")).To(Equal(seen.Text(overview.Style{})))
}

func TestTheTextFitsAnyHeight(t *testing.T) {
	seen := overviewOf(objects(t))
	for height := 1; height < 40; height++ {
		NewWithT(t).Expect(strings.Count(seen.Text(overview.Style{Height: height}), "\n")).To(BeNumerically("<=", height))
	}
	whole := seen.Text(overview.Style{})
	NewWithT(t).Expect(seen.Text(overview.Style{Height: strings.Count(whole, "\n")})).To(Equal(whole))
}

func TestWhichProblemsFail(t *testing.T) {
	absent, refused := overview.NewProblem(overview.NotInstalled, "absent"), overview.NewProblem(overview.Forbidden,
		"refused")
	failed := overview.NewProblem(overview.Failed, "failed")
	with := func(installs, rollouts, fleets *overview.Problem) (seen overview.Overview) {
		seen.Installs.Problem, seen.Rollouts.Problem, seen.Fleets.Problem = installs, rollouts, fleets
		seen.Sets.Problem, seen.Triggers.Problem = absent, absent
		return seen
	}
	g := NewWithT(t)
	g.Expect(with(refused, nil, absent).Err()).To(Succeed())
	g.Expect(with(absent, absent, absent).Err()).To(Succeed())
	g.Expect(with(absent, refused, absent).Err()).To(MatchError("refused"))
	g.Expect(with(nil, nil, failed).Err()).To(MatchError("failed"))
	g.Expect(with(refused, failed, refused).Err()).To(MatchError("failed"))
}

// appendToStrings leaves alone the fields that choose how an object is read, so that every path is taken.
func appendToStrings(node any, text string) any {
	switch typed := node.(type) {
	case string:
		return typed + text
	case []any:
		for i := range typed {
			typed[i] = appendToStrings(typed[i], text)
		}
	case map[string]any:
		for key, value := range typed {
			_, isText := value.(string)
			chooses := key == "type" || key == "status" || key == "state" || key == "observedGeneration" ||
				(key == "kind" && typed["metadata"] != nil)
			if !isText || !chooses {
				typed[key] = appendToStrings(value, text)
			}
		}
	}
	return node
}

func FuzzTextFromACluster(f *testing.F) {
	for _, seed := range []string{"\x1b[2J", "\r\nforged  row", "\u009b\u202e\x7f", "\x9b", strings.Repeat("é", 5000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		lineCount := strings.Count(overviewOf(objects(t)).Text(overview.Style{}), "\n")
		seen := overviewOf(appendToStrings(objects(t), text).([]any))
		seen.Rollouts.Problem = overview.NewProblem(overview.Failed, "%s", text)

		tables := seen.Text(overview.Style{})
		g.Expect(strings.Count(tables, "\n")).To(Equal(lineCount + 1))
		encoded, err := json.Marshal(seen)
		g.Expect(err).NotTo(HaveOccurred())
		shown := strings.Split(tables, "\n")
		decoder := json.NewDecoder(strings.NewReader(string(encoded)))
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			if value, ok := token.(string); ok {
				g.Expect(len(value)).To(BeNumerically("<", 4096))
				shown = append(shown, value)
			}
		}
		for _, line := range shown {
			g.Expect(line).To(Equal(printable.Line(line)))
		}
	})
}
