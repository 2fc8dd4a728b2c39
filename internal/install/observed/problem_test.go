package observed

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func podWith(state, last corev1.ContainerState) *corev1.Pod {
	return &corev1.Pod{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "argo:v9", Args: []string{"--bogus"}}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "c", State: state,
			LastTerminationState: last}}},
	}
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func exited(log string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", Message: log}}
}

var (
	noState      = corev1.ContainerState{}
	runningState = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
)

func TestAPullOrADownloadThatIsStillGoingIsNoProblem(t *testing.T) {
	g := NewWithT(t)
	g.Expect(problemOf(podWith(waiting("ContainerCreating", ""), noState))).To(BeNil())
	g.Expect(problemOf(podWith(runningState, noState))).To(BeNil())
}

func TestAProblemReadsTheSameWhileTheKubeletRetries(t *testing.T) {
	g := NewWithT(t)
	pull := &Problem{Kind: CannotPull, Message: `cannot pull the image "argo:v9": not found`}
	g.Expect(problemOf(podWith(waiting("ErrImagePull", "not found"), noState))).To(Equal(pull))
	g.Expect(problemOf(podWith(waiting("ImagePullBackOff", `Back-off pulling image "argo:v9": ErrImagePull: not found`),
		noState))).To(Equal(pull))

	crash := problemOf(podWith(exited(`time="1" level=fatal msg="no"`), noState))
	g.Expect(problemOf(podWith(waiting("CrashLoopBackOff", "back-off 10s"), exited(`time="2" level=fatal msg="no"`)))).
		To(Equal(crash))
	g.Expect(problemOf(podWith(runningState, exited(`time="3" level=fatal msg="no"`)))).To(Equal(crash))
}

func TestTheCauseIsPickedOutOfTheLog(t *testing.T) {
	for log, want := range map[string]string{
		`level=info msg=hello` + "\n" + `level=fatal msg="Get \"http://x\": refused"` + "\n": `Get "http://x": refused`,

		`{"level":"fatal","msg":"bad plugin","time":"1"}`:            "bad plugin",
		"      --version   Print version\n\nunknown flag: --bogus\n": "unknown flag: --bogus",

		"      --version   Print version\n\n": `it does not accept the arguments ["--bogus"]`,

		"panic: lease too short\n\ngoroutine 1:\nmain.main()": "panic: lease too short",
		"first\nlast words\n": "last words",
		"":                    `Error, with the arguments ["--bogus"]`,
	} {
		NewWithT(t).Expect(problemOf(podWith(exited(log), noState)).Message).To(HaveSuffix("exits with code 1: " + want))
	}
}

func FuzzLastWords(f *testing.F) {
	f.Add(`level=fatal msg="a\nb"`)
	f.Add(strings.Repeat("é", 2000))
	f.Fuzz(func(t *testing.T, log string) {
		if message := problemOf(podWith(exited(log), noState)).Message; len(message) > 800 ||
			strings.Contains(message, "\n") {
			t.Errorf("%q is not one short line", message)
		}
	})
}
