package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/sys/unix"
)

// onTerminal runs a command on a new pseudo-terminal of 8 lines, and returns its screen once that has the given text.
func onTerminal(t *testing.T, environment map[string]string, last string, args ...string) string {
	t.Helper()
	g := NewWithT(t)
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer master.Close()
	g.Expect(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0)).To(Succeed())
	g.Expect(unix.IoctlSetWinsize(int(master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 8, Col: 80})).To(Succeed())
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	g.Expect(err).NotTo(HaveOccurred())
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	defer terminal.Close()

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	screen, code := gbytes.BufferReader(master), make(chan int, 1)
	go func() {
		code <- Run(ctx, Process{Args: args, Getenv: func(name string) string {
			return environment[name]
		}, Stdout: terminal, Stderr: io.Discard})
	}()
	g.Eventually(screen.Contents, 30*time.Second).Should(ContainSubstring(last))
	interrupt()
	g.Eventually(code, 30*time.Second).Should(Receive(BeZero()))
	return string(screen.Contents())
}

func TestColourOnATerminal(t *testing.T) {
	g := NewWithT(t)
	kubeconfig := serveKinds(t, nil)
	g.Expect(onTerminal(t, nil, "0/1", "status", kubeconfig)).To(ContainSubstring("\x1b[31mDegraded\x1b[0m"))
	g.Expect(onTerminal(t, map[string]string{"NO_COLOR": "1"}, "0/1", "status", kubeconfig)).
		NotTo(ContainSubstring("\x1b"))
	g.Expect(onTerminal(t, map[string]string{"TERM": "dumb"}, "0/1", "status", kubeconfig, "-w")).
		NotTo(ContainSubstring("\x1b"))
	g.Expect(onTerminal(t, nil, "0/1", "status", kubeconfig, "-ojson")).NotTo(ContainSubstring("\x1b"))
}

func TestWatchFitsTheTerminal(t *testing.T) {
	screen := onTerminal(t, nil, wrapOn, "status", serveKinds(t, nil), "--watch")
	NewWithT(t).Expect(screen).To(And(HavePrefix(clearScreen), ContainSubstring("Degraded")))
	NewWithT(t).Expect(strings.Count(screen, "\n")).To(Equal(7))
}
