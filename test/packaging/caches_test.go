package packaging_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// makeIn runs the repository's Makefile on another folder, and returns all that it printed.
func makeIn(ctx context.Context, dir string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "make", "--silent", "--no-print-directory",
		"--file", filepath.Join(cluster.Root, "Makefile"), "--include-dir", cluster.Root)
	command.Args, command.Dir = append(command.Args, args...), dir
	output, err := command.CombinedOutput()
	return string(output), err
}

var _ = It("make test notices a change in a file that only a test's subprocess reads", func(ctx SpecContext) {
	module := GinkgoT().TempDir()
	Expect(os.CopyFS(module, fstest.MapFS{
		"go.mod":       {Data: []byte("module example.test/overlay\n")},
		"overlay.yaml": {},
		"overlay_test.go": {Data: []byte(`package overlay

import (
	"os/exec"
	"testing"
)

func TestOverlay(t *testing.T) {
	if err := exec.Command("cat", "overlay.yaml").Run(); err != nil {
		t.Fatal(err)
	}
}
`)},
	})).To(Succeed())
	onlyGoTest := []string{
		"test", "--old-file=build", "ENVTEST_BINARIES=", "KUBECTL=", "KUSTOMIZE=", "HELM3=", "HELM4=", "MAKE=true",
	}
	output, err := makeIn(ctx, module, onlyGoTest...)
	Expect(err).NotTo(HaveOccurred(), output)

	Expect(os.Remove(filepath.Join(module, "overlay.yaml"))).To(Succeed())
	output, err = makeIn(ctx, module, onlyGoTest...)
	Expect(err).To(HaveOccurred(), output)
	Expect(output).To(ContainSubstring("FAIL: TestOverlay"))
})

var _ = It("make lint uses no findings from another checkout, also when bin/ was copied from it", func(
	ctx SpecContext,
) {
	GinkgoT().Setenv("GOLANGCI_LINT_CACHE", GinkgoT().TempDir())
	original, copied := GinkgoT().TempDir(), GinkgoT().TempDir()
	Expect(os.CopyFS(original, fstest.MapFS{
		"hack": {Mode: os.ModeDir},
		// Like golangci-lint, it answers with the path that it saw first.
		"linter": {Mode: 0o755, Data: []byte(`#!/bin/sh
mkdir -p "$GOLANGCI_LINT_CACHE"
[ -e "$GOLANGCI_LINT_CACHE/finding" ] || pwd -P >"$GOLANGCI_LINT_CACHE/finding"
cat "$GOLANGCI_LINT_CACHE/finding"
`)},
	})).To(Succeed())
	onlyLinter := []string{"lint", "GOLANGCI_LINT=./linter", "SHELLCHECK=true", "ACTIONLINT=true"}
	Expect(makeIn(ctx, original, onlyLinter...)).To(HaveSuffix(filepath.Base(original) + "\n"))

	Expect(os.CopyFS(copied, os.DirFS(original))).To(Succeed())
	Expect(makeIn(ctx, copied, onlyLinter...)).To(HaveSuffix(filepath.Base(copied) + "\n"))
})
