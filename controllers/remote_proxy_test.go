package controllers_test

import (
	"net"
	"net/url"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// A link is a loopback TCP proxy to the host cluster. While it is silent, it accepts and drops everything.
type link struct {
	silent atomic.Bool
	// open counts the connections that the operator has not closed.
	open atomic.Int32
}

// linkToHost stores a kubeconfig that reaches the host through a new link.
func linkToHost(secret string) *link {
	GinkgoHelper()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	server, err := url.Parse(host.Config.Host)
	Expect(err).NotTo(HaveOccurred())

	l := &link{}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.serve(near, server.Host)
		}
	}()
	config := credentialsFor(host, remoteAccount)
	config.Clusters[remoteAccount].Server = "https://" + listener.Addr().String()
	storeKubeconfig(secret, "kubeconfig", config)
	return l
}

func (l *link) serve(near net.Conn, server string) {
	l.open.Add(1)
	defer l.open.Add(-1)
	defer near.Close()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	// A connection that has lost data stays mute, and only the operator can end it.
	var lost atomic.Bool
	go l.forward(far, near, &lost)
	l.forward(near, far, &lost)
}

func (l *link) forward(from, to net.Conn, lost *atomic.Bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if l.silent.Load() {
			lost.Store(true)
		}
		if !lost.Load() {
			_, _ = to.Write(buffer[:n]) // A failed write is one more way to be silent.
		}
	}
}
