package remote

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/pause"
)

const (
	probeInterval = 10 * time.Second
	probeTimeout  = 10 * time.Second
	// A cluster that is away is asked again after a second, then less often, up to probeInterval.
	firstReconnect = time.Second
)

// State is what is known of a cluster. It is the zero value until the first answer or timeout.
type State[T any] struct {
	// ClusterID is the UID of kube-system. It is set together with Cluster.
	ClusterID string
	Cluster   T
	// Err says why the cluster cannot be used now.
	Err error
}

// A connection keeps one kubeconfig's cluster attached for as long as that answers.
type connection[T any] struct {
	pool       *Pool[T]
	kubeconfig *Kubeconfig
	stop       context.CancelFunc

	// The pool's lock guards these.
	state State[T]
	users map[client.ObjectKey]User
}

func (c *connection[T]) run(ctx context.Context) {
	for wait := firstReconnect; ; wait = min(2*wait, probeInterval) {
		attached, err := c.stayAttached(ctx)
		if ctx.Err() != nil {
			return
		}
		c.pool.publish(c, State[T]{Err: fmt.Errorf("%s: %w", c.kubeconfig.config.Host, err)})
		if attached {
			wait = firstReconnect
		}
		if pause.For(ctx, wait) != nil {
			return
		}
	}
}

// stayAttached returns when the cluster stops answering. Everything that was made for it ends then,
// calls in flight too, so a cluster that returns is listed afresh and at once.
func (c *connection[T]) stayAttached(ctx context.Context) (attached bool, err error) {
	ctx, detach := context.WithCancel(ctx)
	defer detach()

	options := c.pool.options
	if options.HTTPClient, err = c.kubeconfig.httpClient(ctx); err != nil {
		return false, err
	}
	cluster, err := client.NewWithWatch(c.kubeconfig.config, options)
	if err != nil {
		return false, err
	}
	id, err := probe(ctx, cluster)
	if err != nil {
		return false, err
	}
	state := State[T]{ClusterID: id}
	if state.Cluster, err = c.pool.attach(ctx, cluster, id, func(namespace string) { c.pool.wakeUsers(c, namespace) }); err != nil {
		return false, err
	}
	c.pool.publish(c, state)

	for pause.For(ctx, probeInterval) == nil {
		if current, err := probe(ctx, cluster); err != nil {
			return true, err
		} else if current != id {
			return true, errors.New("another cluster now answers at this address")
		}
	}
	return true, ctx.Err()
}

// The local port differs at each try, and would make each failure look new.
var localAddress = regexp.MustCompile(`\S+:\d+->`)

func probe(ctx context.Context, cluster client.Reader) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var kubeSystem corev1.Namespace
	switch err := cluster.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &kubeSystem); {
	case err == nil && kubeSystem.UID == "":
		return "", errors.New("it is not a Kubernetes API server")
	case err == nil:
		return string(kubeSystem.UID), nil
	case apierrors.IsUnauthorized(err):
		return "", errors.New("it rejects the credentials; renew them in the Secret")
	case apierrors.IsForbidden(err):
		return "", errors.New("the account may not get the namespace kube-system; bind it to the role in config/remote")
	case ctx.Err() != nil:
		return "", fmt.Errorf("no answer within %s", probeTimeout)
	default:
		return "", errors.New(localAddress.ReplaceAllString(err.Error(), ""))
	}
}
