package controllers_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const installedResources = "serviceaccounts, configmaps, secrets, services, networkpolicies, deployments"

// A webhook is a mutating one on loopback, which lasts until the spec ends.
type webhook struct {
	// down makes it drop each call unanswered.
	down          atomic.Bool
	configuration client.Object
}

// intercept sends the writes of some resources in ns to handler, which may edit or deny them.
func intercept[T any](ns, resources string, handler func(*T) error) *webhook {
	GinkgoHelper()
	hook := &webhook{}
	var called atomic.Bool
	review := &admission.Webhook{Handler: admission.HandlerFunc(
		func(_ context.Context, request admission.Request) admission.Response {
			if request.Resource.Resource == "limitranges" {
				called.Store(true)
				return admission.Allowed("")
			}
			return admit(request.Object.Raw, handler)
		})}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hook.down.Load() {
			panic(http.ErrAbortHandler)
		}
		review.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	hook.configuration = create(manifest(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
		metadata: {name: %[1]s}, webhooks: [{name: policy.example.test, sideEffects: None, admissionReviewVersions: [v1],
		clientConfig: {url: '%[2]s', caBundle: %[3]s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
		rules: [{operations: [CREATE, UPDATE], apiGroups: ['*'], apiVersions: ['*'], resources: [limitranges, %[4]s]}]}]}`,
		ns, server.URL, base64.StdEncoding.EncodeToString(authority), resources))
	DeferCleanup(remove, hook.configuration)

	// The API server takes a moment to start calling it. A LimitRange, which nothing else makes, shows when.
	Eventually(func() bool {
		_ = admin.Create(ctx, &corev1.LimitRange{ObjectMeta: named(ns, "probe")}, client.DryRunAll)
		return called.Load()
	}).Should(BeTrue())
	return hook
}

func admit[T any](raw []byte, handler func(*T) error) admission.Response {
	object := new(T)
	if err := json.Unmarshal(raw, object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if err := handler(object); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	mutated, err := json.Marshal(object)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(raw, mutated)
}

// interceptDeployments is intercept until the returned function is called.
func interceptDeployments(ns string, handler func(*appsv1.Deployment) error) (stop func()) {
	GinkgoHelper()
	hook := intercept(ns, "deployments", handler)
	return func() { remove(hook.configuration) }
}
