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
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	probeInterval = 10 * time.Second
	probeTimeout  = 10 * time.Second
)

// reconnects pace the tries to reach a cluster that is away.
var reconnects = wait.Backoff{Duration: time.Second, Factor: 2, Steps: 10, Cap: probeInterval}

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

func (c *connection[T]) usersIn(namespace string) []client.ObjectKey {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	var keys []client.ObjectKey
	for key, user := range c.users {
		if namespace == "" || namespace == user.Namespace {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *connection[T]) run(ctx context.Context) {
	backoff := reconnects
	_ = wait.DelayFunc(backoff.Step).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		attached, err := c.stayAttached(ctx)
		if ctx.Err() == nil {
			c.pool.publish(c, State[T]{Err: fmt.Errorf("%s: %w", c.kubeconfig.config.Host, err)})
		}
		if attached {
			backoff = reconnects
		}
		return false, nil
	})
}

// stayAttached returns when the cluster stops answering. Everything that was made for it ends then,
// calls in flight too, so a cluster that returns is listed afresh and at once.
func (c *connection[T]) stayAttached(ctx context.Context) (attached bool, err error) {
	ctx, detach := context.WithCancel(ctx)
	defer detach()

	options := c.pool.options
	options.HTTPClient, err = c.kubeconfig.httpClient(ctx)
	if err != nil {
		return false, err
	}
	cluster, err := NewClient(c.kubeconfig.config, options)
	if err != nil {
		return false, err
	}
	id, err := probe(ctx, cluster)
	if err != nil {
		return false, err
	}
	built, err := c.pool.attach(ctx, cluster, id, c.usersIn)
	if err != nil {
		return false, err
	}
	c.pool.publish(c, State[T]{ClusterID: id, Cluster: built})

	return true, wait.PollUntilContextCancel(ctx, probeInterval, false, func(ctx context.Context) (bool, error) {
		current, err := probe(ctx, cluster)
		if err == nil && current != id {
			err = errors.New("another cluster now answers at this address")
		}
		return false, err
	})
}

// The local port differs at each try, and would make each failure look new.
var localAddress = regexp.MustCompile(`\S+:\d+->`)

func probe(ctx context.Context, cluster client.Reader) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var kubeSystem corev1.Namespace
	err := cluster.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &kubeSystem)
	switch {
	case err == nil && kubeSystem.UID == "":
		return "", errors.New("it is not a Kubernetes API server")
	case err == nil:
		return string(kubeSystem.UID), nil
	case apierrors.IsUnauthorized(err):
		return "", errors.New("it rejects the credentials; run manager join again, or renew them in the Secret")
	case apierrors.IsForbidden(err):
		return "", errors.New("the account may not get the namespace kube-system; bind it to the role in config/remote")
	case ctx.Err() != nil:
		return "", fmt.Errorf("no answer within %s", probeTimeout)
	default:
		return "", errors.New(localAddress.ReplaceAllString(err.Error(), ""))
	}
}
