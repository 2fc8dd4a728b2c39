package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyAMissedMustFailsTheRun(t *testing.T) {
	g := NewWithT(t)
	results := &report{}
	results.add("on the bound", 64, mebibytes, must(64))
	results.add("short of the aim", 100, mebibytes, must(128).aiming(96))
	results.add("at a size with no target", 1e6, mebibytes, installsMemory[7])
	g.Expect(results.verdict()).To(Succeed())

	results.add("one write", 1, count, must(0))
	g.Expect(results.verdict()).To(MatchError("missed targets: one write"))
}
