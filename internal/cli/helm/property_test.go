package helm

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// someValues picks files of one value each.
func someValues(random *rand.Rand) []string {
	files, share := []string{switchedOn}, random.Float64()
	for _, value := range chartValues {
		if random.Float64() < share {
			files = append(files, value.file())
		}
	}
	return files
}

func TestTheAPIServerAcceptsEveryConversion(t *testing.T) {
	g := NewWithT(t)
	cluster, err := testenv.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })

	inputs := [][]string{{""}}
	for _, value := range chartValues {
		inputs = append(inputs, []string{switchedOn, value.file()})
	}
	for seed := range uint64(40) {
		inputs = append(inputs, someValues(rand.New(rand.NewPCG(seed, 0))))
	}
	manifests := map[string]bool{}
	for _, files := range inputs {
		manifests[mustConvert(t, files...).manifest] = true
	}
	// Most of these are refused, and what is not must be as valid as the rest.
	for _, value := range chartValues {
		for _, value.value = range []string{"null", "Text", "true", "-1", "1.10", "[]", "[null]", "[[a]]", "{}", "{a: null}",
			"[{}]"} {
			if got, err := convert(switchedOn, value.file()); err == nil {
				manifests[got.manifest] = true
			}
		}
	}
	for _, manifest := range sortedKeys(manifests) {
		for document := range strings.SplitSeq(manifest, "\n---\n") {
			object := &unstructured.Unstructured{}
			g.Expect(yaml.Unmarshal([]byte(document), object)).To(Succeed())
			g.Expect(cluster.Client.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict"))).
				To(Succeed(), document)
		}
	}
}

func TestOrderAndNestingOfSeparateValuesDoNotMatter(t *testing.T) {
	for seed := range uint64(100) {
		g, random := NewWithT(t), rand.New(rand.NewPCG(seed, 1))
		files := someValues(random)
		want := mustConvert(t, files...)
		g.Expect(want.manifest+want.notes).NotTo(ContainSubstring(token), "seed %d", seed)

		rest := files[1:]
		random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		alias := []string{chartName, "rollouts", "delivery"}[random.IntN(3)]
		files[0] = alias + ":\n  " + strings.ReplaceAll(files[0], "\n", "\n  ")
		for i := range rest {
			rest[i] = alias + ": " + rest[i]
		}
		got := mustConvert(t, files...)
		g.Expect(got.manifest).To(Equal(want.manifest), "seed %d", seed)
		g.Expect(got.Notes).To(HaveLen(len(want.Notes)), "seed %d", seed)
	}
}

func FuzzConvert(f *testing.F) {
	for _, value := range chartValues {
		f.Add(value.file())
	}
	f.Add(application("helm: {parameters: [{name: 'controller.extraArgs[1]', value: '{a,b}'}]}"))
	f.Add(helmRelease("valuesFrom: [{kind: Secret, name: a, optional: true}]"))
	f.Fuzz(func(t *testing.T, text string) {
		got, err := convert(switchedOn, text)
		if err != nil {
			return
		}
		manager, _, _ := strings.Cut(got.manifest, "\n---\n")
		file, err := decode.Managers(strings.NewReader(manager))
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), text)
		NewWithT(t).Expect(file.Managers).To(HaveLen(1), text)
	})
}
