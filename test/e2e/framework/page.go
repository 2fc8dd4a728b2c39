package framework

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// Root is the top of the repository, as seen from the suite.
const Root = "../.."

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// Page is the blocks of shell commands on one page of the manual. A block is named by a text that it alone holds.
type Page struct {
	blocks []string
	// Unused lists the blocks that have been neither run nor skipped.
	Unused []string
}

// OpenPage reads a file in docs/.
func OpenPage(name string) *Page {
	GinkgoHelper()
	text, err := os.ReadFile(filepath.Join(Root, "docs", name))
	Expect(err).NotTo(HaveOccurred())
	p := &Page{}
	for _, match := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, match[1])
	}
	p.Unused = slices.Clone(p.blocks)
	return p
}

func (p *Page) use(text string) string {
	GinkgoHelper()
	var block string
	Expect(p.blocks).To(ContainElement(ContainSubstring(text), &block))
	p.Unused = slices.DeleteFunc(p.Unused, func(unused string) bool { return unused == block })
	return block
}

// SkipDocker accounts for the block that builds images with Docker, which the suite does without.
func (p *Page) SkipDocker() {
	GinkgoHelper()
	p.use("make docker-")
}

// Run runs a block as it is written, and returns its standard output.
func (p *Page) Run(ctx context.Context, text string) string {
	GinkgoHelper()
	return Shell(ctx, p.use(text))
}

// Start is Run for a block that waits for something which the spec has yet to do. The channel closes when it has ended.
func (p *Page) Start(ctx context.Context, text string) <-chan struct{} {
	GinkgoHelper()
	block, done := p.use(text), make(chan struct{})
	go func() {
		defer close(done)
		defer GinkgoRecover()
		Shell(ctx, block)
	}()
	return done
}

// Shell runs commands at the top of the repository, with the suite's kubectl, Helm 4 and manager. Each must succeed.
func Shell(ctx context.Context, commands string) string {
	GinkgoHelper()
	By("running:\n" + commands)
	ctx, cancel := context.WithTimeout(ctx, 3*Timeout)
	defer cancel()
	// A make in the commands would otherwise inherit the options of the make that runs the suite.
	const setUp = `unset MAKEFLAGS DIST; PATH=${HELM4%/*}:${KUBECTL%/*}:${MANAGER%/*}:$PATH` + "\n"
	command := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", setUp+commands)
	command.Dir = Root
	// A process group lets this end what a failed block has left in the background.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.WaitDelay = 5 * time.Second
	stdout, err := testenv.Output(command)
	if command.Process != nil {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // The group is usually empty.
	}
	Expect(err).NotTo(HaveOccurred(), stdout)
	return stdout
}
