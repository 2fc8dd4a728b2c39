package decode_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

const (
	head  = "apiVersion: argoproj.io/v1alpha1\nkind: RolloutManager\nmetadata: {name: main}\n"
	clean = head + `spec:
  version: "1.10"
  namespaceScoped: true
  env:
    - name: NOTE
      value: |
        café 😀
        a/b
`
	asJSON = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "RolloutManager", "metadata": {"name": "main"},
	"spec": {"version": "1.10", "namespaceScoped": true,
	"env": [{"name": "NOTE", "value": "caf\u00e9 \ud83d\ude00\na\/b\n"}]}}`
	fromKubectl = `apiVersion: v1
items:
- apiVersion: argoproj.io/v1alpha1
  kind: RolloutManager
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"kind":"RolloutManager"}
    creationTimestamp: 2026-01-01T00:00:00Z
    generation: 3
    managedFields:
    - fieldsV1: {"f:spec": {".": {}}}
      manager: kubectl
    name: main
    resourceVersion: "42"
    uid: 0b0c5b1e-6f0e-4a57-9d3c-0a3b2f1c9e77
  spec: {version: "1.10", namespaceScoped: true, env: [{name: NOTE, value: "café 😀\na/b\n"}]}
  status: {phase: Available, fromANewerRelease: true}
kind: List
metadata:
  resourceVersion: ""
`
)

var cleanManager = v1alpha1.RolloutManager{
	TypeMeta:   metav1.TypeMeta{APIVersion: "argoproj.io/v1alpha1", Kind: "RolloutManager"},
	ObjectMeta: metav1.ObjectMeta{Name: "main"},
	Spec: v1alpha1.RolloutManagerSpec{
		Version: "1.10", NamespaceScoped: true, Env: []corev1.EnvVar{{Name: "NOTE", Value: "café 😀\na/b\n"}},
	},
}

func encoded(as encoding.Encoding, text string) string {
	result, err := as.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return result
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, content := range map[string]string{
		"clean":             clean,
		"Windows line ends": windows,
		"old Mac line ends": strings.ReplaceAll(clean, "\n", "\r"),
		"byte order mark":   "\ufeff" + clean,
		"joined files":      "\ufeff# first\n\ufeff---\n" + clean,
		"UTF-16LE":          encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), windows),
		"UTF-16BE":          encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
		"empty documents":   "# note\n---\n---\n# only a comment\n--- # here\n" + clean + "...\n---\n",
		"a directive":       "%YAML 1.1\n---\n" + clean,
		"YAML 1.1 booleans": strings.Replace(clean, "true", "yes", 1),
		"nulls":             clean + "  ha:\n  image: ~\n",
		"merge keys": strings.Replace(clean, "  version: \"1.10\"\n",
			"  <<: [{version: \"1.10\", namespaceScoped: false}]\n", 1),
		"an overridden merge": strings.Replace(clean, "spec:\n", "spec:\n  <<: {version: old}\n", 1),
		"other kinds":         "{apiVersion: v1, kind: Namespace}\n---\n" + clean,
		"JSON":                asJSON,
		"JSON with a mark":    "\ufeff" + asJSON,
		"JSON array":          "[" + asJSON + "]",
		"JSON stream":         `{"kind": "Namespace"}` + asJSON + "\nnull",
		"kubectl get -o yaml": fromKubectl,
	} {
		g := NewWithT(t)
		file, err := decode.Managers(strings.NewReader(content))
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(file.Managers).To(HaveLen(1), name)
		g.Expect(*file.Managers[0].RolloutManager).To(Equal(cleanManager), name)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for _, c := range []struct{ content, want string }{
		{head + "spec: {imagePulPolicy: Never}", `spec.imagePulPolicy: unknown field; did you mean "imagePullPolicy"?`},
		{head + "spec: {ha: {active: true}}", `spec.ha.active: unknown field; the fields here are antiAffinity, disr`},
		{head + "Spec: {}", `Spec: unknown field; did you mean "spec"?`},
		{head + "spec: {env: [{name: A}, {namw: B}]}", `spec.env[1].namw: unknown field`},
		{head + "spec:\n  image: a\n  image: b", `line 6: key "image" already set in map; keep one of them`},
		{`{"spec": {"image": "a", "image": "b"}}`, `duplicate field "spec.image"`},
		{head + "spec: {version: 1.10}", `spec.version: must be text, but is a number; put it in quotes`},
		{head + "spec: {env: [{name: A, value: on}]}",
			`spec.env[0].value: must be text, but is the boolean true; put it in quotes`},
		{head + "spec: {additionalMetadata: {labels: {a: 1}}}",
			`spec.additionalMetadata.labels[a]: must be text, but is a number`},
		{head + "spec: {namespaceScoped: 'true'}", `spec.namespaceScoped: must be true or false, without quotes`},
		{head + "spec: {extraCommandArgs: --qps}", `spec.extraCommandArgs: must be a list, but is the text "--qps"`},
		{head + "spec: {extraCommandArgs: [~]}", `spec.extraCommandArgs[0]: must be text, but is empty`},
		{head + "spec: {controllerResources: {limits: {cpu: 0.5}}}",
			`spec.controllerResources.limits[cpu]: must be text, but is a number`},
		{head + "spec: {controllerResources: {limits: {memory: 1GB}}}",
			`spec.controllerResources.limits[memory]: Invalid value: "1GB"`},
		{head + "spec: {version: .inf}", `document 1: JSON cannot hold .inf`},
		{head + "spec:\n\timage: a", `line 5 is indented with a tab`},
		{head + "spec: {image: {{ .Values.image }}}", `line 4 looks like a template`},
		{head + "# caf\xe9", `save the file as UTF-8`},
		{head + "spec: &a {ha: *a}", `contains itself`},
		{clean + "---\n" + head + "spek: {}", `document 2: spek: unknown field`},
		{"kind: List\nitems: [{kind: RolloutManager}]", `items[0]: apiVersion: Unsupported value: ""`},
		{strings.Replace(head, "Manager", "Manger", 1), `kind: "RolloutManger" is unknown; did you mean "RolloutManager"?`},
		{strings.Replace(head, "name: main", "", 1), `metadata.name: is missing`},
		{strings.Replace(head, "main", "main, namespace: A", 1), `metadata.namespace: Invalid value: "A"`},
		{"```yaml\n" + head, `remove the Markdown fence on line 1`},
		{"kind:\u00a0a\nspec: {}", `line 1 has a no-break space`},
		{"{\n// why\n\"kind\": \"a\"}", `line 2 starts with //`},
		{head + "spec: {reload: {debounce: soon}}", `spec.reload.debounce: must be a duration such as 30s`},
		{head + "spec: {ha: {replicas: 3000000000}}", `spec.ha.replicas: must be a whole number of at most 32 bits`},
		{encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), head), `save the file as UTF-8`},
		{encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), head), `save the file as UTF-8`},
		{"spec: {}", `kind: is missing`},
		{"just words", `must be a Kubernetes object, but is the text "just words"`},
	} {
		_, err := decode.Managers(strings.NewReader(c.content))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)), c.content)
	}
}

// endless counts what is read from a file that never ends.
type endless struct{ read int }

func (e *endless) Read(buffer []byte) (int, error) {
	e.read += len(buffer)
	return copy(buffer, strings.Repeat("#", len(buffer))), nil
}

func TestAFileIsNotReadPastItsLimit(t *testing.T) {
	g, source := NewWithT(t), &endless{}
	_, err := decode.Managers(source)
	g.Expect(err).To(MatchError(ContainSubstring("limit of 4 MiB")))
	g.Expect(source.read).To(Equal(decode.MaxBytes + 1))

	atLimit := io.MultiReader(strings.NewReader(clean), io.LimitReader(&endless{}, int64(decode.MaxBytes-len(clean))))
	g.Expect(decode.Managers(atLimit)).To(HaveField("Managers", HaveLen(1)))
}

func TestAliasesMayNotExpandPastTheLimit(t *testing.T) {
	nested := "a0: &a0 []\n"
	for level := 1; level < 30; level++ {
		nested += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d,", level-1), 9))
	}
	wide := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a, *a, *a]"
	for content, want := range map[string]string{nested: "excessive aliasing", wide: "more than the limit of 4 MiB"} {
		_, err := decode.Documents(strings.NewReader(content))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

// Whatever is accepted as a file must also be readable as a stored spec, with the same meaning.
func FuzzManagers(f *testing.F) {
	for _, seed := range []string{clean, asJSON, fromKubectl,
		head + "spec: &a {<<: {controllerResources: {limits: {cpu: 1}}}}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, _ := decode.Managers(strings.NewReader(string(content)))
		for _, manager := range file.Managers {
			g := NewWithT(t)
			stored, err := json.Marshal(manager.Spec)
			g.Expect(err).NotTo(HaveOccurred())
			spec, err := decode.Spec(stored)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(json.Marshal(spec)).To(Equal(stored))
		}
	})
}
