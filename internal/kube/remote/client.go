package remote

import (
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client reaches one cluster, with no cache.
type Client struct {
	client.WithWatch
	// Core reads logs, which controller-runtime's client cannot.
	Core corev1client.CoreV1Interface
}

// NewClient sends all requests through the HTTPClient of options.
func NewClient(config *rest.Config, options client.Options) (Client, error) {
	objects, err := client.NewWithWatch(config, options)
	if err != nil {
		return Client{}, err
	}
	core, err := corev1client.NewForConfigAndClient(config, options.HTTPClient)
	return Client{WithWatch: objects, Core: core}, err
}
