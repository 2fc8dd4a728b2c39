package framework

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"
)

// SlowRegistry offers the controller's image on loopback, which a Local spec shares with the node.
type SlowRegistry struct {
	// Image is the name to pull, with no tag.
	Image string
	// Resume lets the pulls finish.
	Resume func()

	stalled atomic.Bool
}

// StartSlowRegistry starts a registry whose pulls stall until Resume. The node has the image's layer already,
// so it gets a configuration that the node has never seen, and that download stalls.
func StartSlowRegistry() *SlowRegistry {
	GinkgoHelper()
	image, err := tarball.ImageFromPath(requiredEnv("E2E_ROLLOUTS_ARCHIVE"), nil)
	Expect(err).NotTo(HaveOccurred())
	file, err := image.ConfigFile()
	Expect(err).NotTo(HaveOccurred())
	file.Config.Labels = map[string]string{"unique": rand.String(8)}
	image, err = mutate.Config(image, file.Config)
	Expect(err).NotTo(HaveOccurred())
	manifest, err := image.RawManifest()
	Expect(err).NotTo(HaveOccurred())
	config, err := image.RawConfigFile()
	Expect(err).NotTo(HaveOccurred())
	configName, err := image.ConfigName()
	Expect(err).NotTo(HaveOccurred())

	resumed := make(chan struct{})
	r := &SlowRegistry{Resume: sync.OnceFunc(func() { close(resumed) })}
	routes := http.NewServeMux()
	routes.HandleFunc("/v2/argo-rollouts/manifests/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.docker.distribution.manifest.v2+json")
		_, _ = w.Write(manifest)
	})
	routes.HandleFunc("/v2/argo-rollouts/blobs/"+configName.String(), func(w http.ResponseWriter, _ *http.Request) {
		// With the headers sent, the runtime sees a slow download rather than a dead server.
		w.Header().Set("Content-Length", strconv.Itoa(len(config)))
		_ = http.NewResponseController(w).Flush()
		r.stalled.Store(true)
		<-resumed
		_, _ = w.Write(config)
	})
	server := httptest.NewServer(routes)
	DeferCleanup(server.Close)
	DeferCleanup(r.Resume)
	r.Image = path.Join(server.Listener.Addr().String(), "argo-rollouts")
	return r
}

// HasStalled reports whether a pull has begun to wait.
func (r *SlowRegistry) HasStalled() bool { return r.stalled.Load() }
