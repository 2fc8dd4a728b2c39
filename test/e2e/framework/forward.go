package framework

import (
	"fmt"
	"os/exec"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

var forwarding = regexp.MustCompile(`Forwarding from (\S+) ->`)

// Forward reaches a Service's port until the spec ends, and returns its address on loopback.
func (c *Cluster) Forward(namespace, service string, port int) string {
	GinkgoHelper()
	command := exec.Command(c.kubectl, "port-forward", "--address", "127.0.0.1", "--namespace", namespace,
		"service/"+service, fmt.Sprint(":", port))
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait(Timeout) })

	Eventually(session.Out.Contents).Should(MatchRegexp(forwarding.String()))
	return string(forwarding.FindSubmatch(session.Out.Contents())[1])
}
