package observed

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestLastErrorReadsEachFormatWithoutItsTime(t *testing.T) {
	const later = "\n" + `time="2026-01-01T00:00:01Z" level=info msg="level=error msg=quoted"` + "\n"
	for log, want := range map[string]string{
		`time="2026-01-01T00:00:00Z" level=error msg="namespaces \"argo\" not found"`:    `namespaces "argo" not found`,
		`time="2026-01-01T00:00:00Z" level=error msg="Failed to watch" error="no list"`:  "Failed to watch: no list",
		`{"error":"no list","level":"error","msg":"Failed to watch","time":"00:00:00Z"}`: "Failed to watch: no list",
		"E0101 00:00:00.000000       1 leaderelection.go:340] exceeded quota":            "exceeded quota",
		`time="2026-01-01T00:00:00Z" level=warning msg="only a warning"`:                 "",
	} {
		NewWithT(t).Expect(LastError(log + later)).To(Equal(want))
	}
}
