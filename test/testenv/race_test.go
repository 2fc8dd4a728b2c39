package testenv_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// racyProgram has a data race, and exits with 0 unless the race detector is built in.
const racyProgram = `package main

func main() {
	count, done := 0, make(chan bool)
	go func() {
		count++
		done <- true
	}()
	count++
	<-done
}
`

// The operator is usually killed, so only its log can tell of a race. This checks that the log is read.
func TestARaceInAProcessFailsTheRun(t *testing.T) {
	if os.Getenv("RACE_DETECTOR") == "" {
		t.Skip("this needs a C compiler; make test-race-short runs it")
	}
	g, dir := NewWithT(t), t.TempDir()
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "racy")
	g.Expect(os.WriteFile(source, []byte(racyProgram), 0o600)).To(Succeed())
	build := exec.CommandContext(t.Context(), "go", "build", "-race", "-o", program, source)
	build.Env = append(os.Environ(), "CGO_ENABLED=1")
	g.Expect(testenv.Output(build)).To(BeEmpty())

	cluster, err := testenv.Start()
	g.Expect(err).NotTo(HaveOccurred())
	process, err := cluster.StartProcess(program, nil, nil)
	if err == nil {
		<-process.Done()
	}
	g.Expect(cluster.Stop()).To(MatchError(ContainSubstring("a data race")), "starting it: %v", err)
}
