package webhook

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strconv"
)

// defaultPort is the one that kubebuilder's webhooks use, and so the one that firewalls tend to have open.
const defaultPort = "9443"

// Options say how the API server reaches the webhook. The zero value suits an operator that runs in a pod.
type Options struct {
	// URL takes the place of a Service, for an operator that runs outside the cluster.
	URL string
	// BindAddress is where the webhook listens. The default is URL's port, or else :9443.
	BindAddress string
}

// address is the checked form of Options.
type address struct {
	// url is nil if the API server calls a Service.
	url      *url.URL
	bindHost string
	bindPort int
}

func (o Options) parse() (address, error) {
	var parsed address
	bind := ":" + defaultPort
	if o.URL != "" {
		u, err := url.Parse(o.URL)
		if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
			return parsed, fmt.Errorf("--webhook-url=%q: use the form https://192.0.2.1:%s, with no user, query or fragment",
				o.URL, defaultPort)
		}
		parsed.url, bind = u, ":"+cmp.Or(u.Port(), defaultPort)
		if u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback() {
			bind = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort))
		}
	}
	bind = cmp.Or(o.BindAddress, bind)
	host, port, err := net.SplitHostPort(bind)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || number == 0 {
		return parsed, fmt.Errorf("the webhook cannot listen on %q; give --webhook-bind-address the form :%s",
			bind, defaultPort)
	}
	parsed.bindHost, parsed.bindPort = host, int(number)
	return parsed, nil
}

// Validate returns what is wrong with the options.
func (o Options) Validate() error {
	_, err := o.parse()
	return err
}
