package observed

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestLastErrorReadsEachFormatWithoutItsTime(t *testing.T) {
	const later = "\n" + `time="2026-01-01T00:00:01Z" level=info msg="level=error msg=quoted"` + "\n"
	for log, want := range map[string]string{
		`time="2026-01-01T00:00:00Z" level=error msg="namespaces \"argo\" not found"`:    `namespaces "argo" not found`,
		`time="2026-01-01T00:00:00Z" level=error msg="Failed to watch" error="no list"`:  "Failed to watch: no list",
		`time="2026-01-01T00:00:00Z" level=error msg="exceeded quota" error="<nil>"`:     "exceeded quota",
		`{"error":"no list","level":"error","msg":"Failed to watch","time":"00:00:00Z"}`: "Failed to watch: no list",
		"E0101 00:00:00.000000       1 leaderelection.go:340] exceeded quota":            "exceeded quota",
		`time="2026-01-01T00:00:00Z" level=warning msg="only a warning"`:                 "",
	} {
		NewWithT(t).Expect(LastError(log + later)).To(Equal(want))
	}
}

func TestAnExitIsNotBlamedOnARoutineLine(t *testing.T) {
	const routine = `time="2026-01-01T00:00:01Z" level=info msg="Analysis has been deleted"`
	g, container := NewWithT(t), &corev1.Container{}
	g.Expect(describeExit(container, exited(routine).Terminated)).To(HaveSuffix(": its log ends with no error"))
	g.Expect(describeExit(container, exited("level=error msg=lost\n"+routine).Terminated)).To(HaveSuffix(": lost"))
}
