package framework

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// Receiver is an HTTP server in the suite's process that pods can reach. It keeps what is posted to it.
type Receiver struct {
	URL    string
	mutex  sync.Mutex
	bodies map[string][]string
	// credentials holds the Authorization header of each request.
	credentials []string
}

// StartReceiver listens on the node's address, which on the local cluster is the suite's own, or on
// E2E_RECEIVER_IP. It answers each request with the given reply.
func (c *Cluster) StartReceiver(ctx context.Context, reply string) *Receiver {
	GinkgoHelper()
	r := &Receiver{bodies: map[string][]string{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil || request.Method != http.MethodPost {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.bodies[request.URL.Path] = append(r.bodies[request.URL.Path], string(body))
		r.credentials = append(r.credentials, request.Header.Get("Authorization"))
		_, _ = io.WriteString(w, reply)
	}))
	Expect(server.Listener.Close()).To(Succeed())
	server.Listener = c.listenForPods(ctx)
	server.Start()
	DeferCleanup(server.Close)
	r.URL = server.URL
	return r
}

// Posted lists the bodies that have arrived at a path, oldest first.
func (r *Receiver) Posted(path string) []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.bodies[path])
}

// Credentials lists the Authorization header of each request, oldest first.
func (r *Receiver) Credentials() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.credentials)
}

func (c *Cluster) listenForPods(ctx context.Context) net.Listener {
	GinkgoHelper()
	address := cmp.Or(os.Getenv("E2E_RECEIVER_IP"), c.nodeAddress(ctx))
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(address, "0"))
	Expect(err).NotTo(HaveOccurred(), "set E2E_RECEIVER_IP to an address of this machine that pods can reach")
	return listener
}

func (c *Cluster) nodeAddress(ctx context.Context) string {
	GinkgoHelper()
	var nodes corev1.NodeList
	Expect(c.List(ctx, &nodes)).To(Succeed())
	Expect(nodes.Items).NotTo(BeEmpty())
	var internal []corev1.NodeAddress
	Expect(nodes.Items[0].Status.Addresses).To(ContainElement(HaveField("Type", corev1.NodeInternalIP), &internal))
	return internal[0].Address
}
