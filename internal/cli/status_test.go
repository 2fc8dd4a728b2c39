package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// serveKinds plays an API server with one degraded Rollout, and returns the flag that leads to it.
// The resources in codes fail with that code, and with control codes in the message.
func serveKinds(t *testing.T, codes map[string]int32) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		resource, items := path.Base(r.URL.Path), ""
		if code := codes[resource]; code != 0 {
			w.WriteHeader(int(code))
			_ = json.NewEncoder(w).Encode(metav1.Status{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: code,
				Message: "no\x1b[2J\nway\u202e",
			})
			return
		}
		if r.URL.Query().Has("watch") {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			return
		}
		if resource == "rollouts" {
			items = `{"kind": "Rollout", "metadata": {"namespace": "shop", "name": "web", "resourceVersion": "1"},
				"status": {"observedGeneration": "1", "phase": "Degraded"}}`
		}
		_, _ = w.Write([]byte(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "List", "items": [` + items + `]}`))
	}))
	t.Cleanup(server.Close)
	return kubeconfigFlag(t, `{current-context: here, contexts: [{name: here, context: {cluster: c}}], `+
		`clusters: [{name: c, cluster: {server: "`+server.URL+`"}}]}`)
}

func kubeconfigFlag(t *testing.T, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	NewWithT(t).Expect(os.WriteFile(file, []byte("---\n"+content), 0o600)).To(Succeed())
	return "--kubeconfig=" + file
}

func TestStatusShowsWhatItCanRead(t *testing.T) {
	kubeconfig := serveKinds(t, map[string]int32{
		"rolloutmanagers": http.StatusInternalServerError, "rolloutfleets": http.StatusNotFound,
	})
	NewWithT(t).Expect(run(t, nil, "", "status", kubeconfig)).To(Equal(result{
		code: 1, stderr: "manager: cannot read RolloutManagers: no�[2J way�\n", stdout: `Installs
cannot read RolloutManagers: no�[2J way�

Rollouts
NAMESPACE  NAME  PHASE     REVISION  STEP  WEIGHT  PODS  MESSAGE
shop       web   Degraded  -         -     -       0/1

Triggers
none

Fleets
not installed: the cluster has no CRD rolloutfleets.argoproj.io
`,
	}))
}

func TestStatusFailsInOneLineIfItCanReadNothing(t *testing.T) {
	for code, want := range map[int32]string{
		http.StatusUnauthorized: "log in again", http.StatusForbidden: "try -n NAMESPACE",
	} {
		kubeconfig := serveKinds(t, map[string]int32{
			"rolloutmanagers": code, "rolloutmanagersets": code, "rollouts": code,
			"rollouttriggers": code, "rolloutfleets": code,
		})
		for _, mode := range []string{"--output=json", "--watch"} {
			got := run(t, nil, "", "status", kubeconfig, mode)
			NewWithT(t).Expect(got).To(Equal(result{code: 1, stderr: got.stderr}))
			NewWithT(t).Expect(got.stderr).To(HaveSuffix(want + ": no�[2J way�\n"))
		}
	}
}

func TestStatusNamesBadInput(t *testing.T) {
	// No case may fall back on the cluster that the test runs in.
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	kubeconfig := serveKinds(t, nil)
	for want, args := range map[string][]string{
		`--output: "yaml" is not a format; use table or json`: {kubeconfig, "-o", "yaml"},
		`--namespace: "a/b" is not a namespace's name`:        {kubeconfig, "-n", "a/b"},
		`context "there" does not exist`:                      {kubeconfig, "--context", "there"},
		"absent: no such file":                                {"--kubeconfig", filepath.Join(t.TempDir(), "absent")},
		"pass --kubeconfig or --context":                      {kubeconfigFlag(t, "{}")},
		"yaml: line":                                          {kubeconfigFlag(t, "a: [")},
	} {
		got := run(t, nil, "", append([]string{"status"}, args...)...)
		NewWithT(t).Expect(got).To(Equal(result{code: 1, stderr: got.stderr}))
		NewWithT(t).Expect(got.stderr).To(ContainSubstring(want))
	}
}
