package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/tls"
	"errors"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

const (
	// listenRetry is the pause after the port was found taken.
	listenRetry = 2 * time.Second
	// maxReviewBytes bounds the memory of one request. A larger ReplicaSet is pinned late.
	maxReviewBytes = 1 << 20
)

// server answers the API server on every replica, while any RolloutManager pins config.
type server struct {
	address   address
	namespace string
	managers  *stored.Store
	client    informer.Client
	handler   admission.Handler

	certificates informer.OnDemand[informer.Informer[credentials]]
	// failure is why the last try to listen failed.
	failure atomic.Pointer[error]
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*server) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (s *server) Start(ctx context.Context) error {
	return s.managers.OnReloadChange(ctx, func(*stored.RolloutManager) {
		s.certificates.Set(ctx, isWanted(ctx, s.managers), s.watchCertificate)
	})
}

// watchCertificate opens the port once there is a certificate. There is none if the API server has no way here.
func (s *server) watchCertificate(ctx context.Context) *informer.Informer[credentials] {
	var certificates *informer.Informer[credentials]
	var listening sync.Once
	source := informer.Source{Resource: secrets, Namespace: s.namespace, Name: objectName}
	certificates = informer.New(s.client.ListWatch(source), informer.Options[credentials]{
		Summarize: informer.FromUnstructured(readCredentials),
		Changed: func(types.NamespacedName, *credentials, *credentials) {
			listening.Do(func() {
				go wait.UntilWithContext(ctx, func(ctx context.Context) { s.listen(ctx, certificates) }, listenRetry)
			})
		},
	})
	certificates.Start(ctx)
	return certificates
}

// credentials are what the server needs of its Secret.
type credentials struct {
	pair  tls.Certificate
	token string
}

func readCredentials(object *unstructured.Unstructured) *credentials {
	var secret corev1.Secret
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret)
	pair, pairErr := certificate(secret.Data).keyPair()
	if err != nil || pairErr != nil {
		return nil
	}
	return &credentials{pair: pair, token: certificate(secret.Data).token()}
}

func (s *server) listen(ctx context.Context, certificates *informer.Informer[credentials]) {
	configure := func(config *tls.Config) {
		// HTTP/2's stream resets are a way to exhaust a server, and any pod can reach this one.
		config.NextProtos = []string{"http/1.1"}
		config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			if own := certificates.Get(s.namespace, objectName); own != nil {
				return &own.pair, nil
			}
			return nil, errors.New("the Secret " + objectName + " has no certificate")
		}
	}
	listener := webhook.NewServer(webhook.Options{
		Host: s.address.bindHost, Port: s.address.bindPort, TLSOpts: []func(*tls.Config){configure},
	})
	// A recovered panic would refuse the ReplicaSet, where the API server ignores a failed call.
	review := &admission.Webhook{Handler: s, RecoverPanic: new(false)}
	listener.Register("/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch own := certificates.Get(s.namespace, objectName); {
		case own == nil || !hmac.Equal([]byte(path.Base(r.URL.Path)), []byte(own.token)):
			http.NotFound(w, r)
		case r.ContentLength > maxReviewBytes:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		default:
			review.ServeHTTP(w, r)
		}
	}))
	s.failure.Store(nil)
	if err := listener.Start(ctx); err != nil {
		s.failure.Store(&err)
	}
}

// Handle answers the probe, and keeps other dry runs from the handler, which makes copies.
func (s *server) Handle(ctx context.Context, request admission.Request) admission.Response {
	switch {
	case !ptr.Deref(request.DryRun, false):
		// An answer with only some of the pins is better than none, so the handler ends before the API server gives up.
		ctx, cancel := context.WithTimeout(ctx, timeout-timeout/4)
		defer cancel()
		return s.handler.Handle(ctx, request)
	case request.Name == probeName:
		// A 403 in the audit log would look like a missing right.
		return admission.Errored(http.StatusBadRequest, errors.New(probeAnswer))
	default:
		return admission.Allowed("")
	}
}
