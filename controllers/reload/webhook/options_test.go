package webhook

import (
	"net"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
)

func TestWhereTheWebhookListens(t *testing.T) {
	g := NewWithT(t)
	for options, want := range map[Options]string{
		{}:                                  ":9443",
		{BindAddress: "[::1]:10250"}:        "[::1]:10250",
		{URL: "https://laptop.test"}:        ":9443",
		{URL: "https://laptop.test:8/hook"}: ":8",
		{URL: "https://127.0.0.1:8"}:        "127.0.0.1:8",
		{URL: "https://localhost:8"}:        "localhost:8",
		{URL: "https://tunnel.test:443", BindAddress: ":8"}: ":8",
	} {
		parsed, err := options.parse()
		g.Expect(net.JoinHostPort(parsed.bindHost, strconv.Itoa(parsed.bindPort)), err).To(Equal(want), "%+v", options)
	}
}

func TestABadAddressNamesItsFlag(t *testing.T) {
	g := NewWithT(t)
	for _, url := range []string{"http://a.test", "a.test:9443", "https://", "https://u@a.test", "https://a.test?q", "%"} {
		g.Expect(Options{URL: url}.Validate()).To(MatchError(ContainSubstring("--webhook-url")), url)
	}
	for _, bind := range []string{"9443", ":0", ":65536", ":https"} {
		g.Expect(Options{BindAddress: bind}.Validate()).To(MatchError(ContainSubstring("--webhook-bind-address")), bind)
	}
}
