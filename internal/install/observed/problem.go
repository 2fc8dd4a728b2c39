package observed

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/printable"
)

// ProblemKind says at which stage a pod is stuck.
type ProblemKind int

// The stages, in the order in which a pod passes them.
const (
	Refused ProblemKind = iota
	Unschedulable
	// Rejected is the kubelet's refusal, which ends the pod. Its ReplicaSet makes another.
	Rejected
	CannotPull
	CannotStart
)

// Problem is why a pod cannot start. Its message stays the same while the kubelet retries.
type Problem struct {
	Kind    ProblemKind
	Message string
	// Since is set for the first three kinds, which often pass by themselves.
	Since time.Time
}

const (
	maxCauseBytes   = 700
	reasonOOMKilled = "OOMKilled"
)

var (
	pullFailures = []string{
		"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError",
	}
	createFailures = []string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}

	pullBackOff = regexp.MustCompile(`^Back-off pulling image "[^"]*"(: ErrImagePull)?(: )?`)
	// The name of each refused pod is new, and says nothing.
	refusedPodName = regexp.MustCompile(`^pods? "[^"]*" is `)
	flagError      = regexp.MustCompile(
		`^(?:Error: )?((?:unknown (?:shorthand )?flag|invalid argument|flag needs an argument|bad flag syntax).*)`)
)

func problemOf(pod *corev1.Pod) *Problem {
	if cause, rejected := strings.CutPrefix(pod.Status.Message, "Pod was rejected: "); rejected {
		message := "is rejected by its node: " + pod.Status.Reason + ": " + brief(cause)
		return &Problem{Rejected, message, pod.CreationTimestamp.Time}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			// The scheduler's thoughts on preemption are long, and seldom the point.
			cause, _, _ := strings.Cut(cmp.Or(condition.Message, condition.Reason), " preemption:")
			message := "cannot be scheduled: " + strings.TrimRight(brief(cause), ",.")
			return &Problem{Unschedulable, message, condition.LastTransitionTime.Time}
		}
	}
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == status.Name })
		if i < 0 || status.Ready {
			continue
		}
		if problem := containerProblem(&containers[i], &status); problem != nil {
			return problem
		}
	}
	return nil
}

func containerProblem(container *corev1.Container, status *corev1.ContainerStatus) *Problem {
	waiting := cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{})
	// After a crash it counts as failing until it is ready, also while it is trying again.
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	switch {
	case slices.Contains(pullFailures, waiting.Reason):
		cause := cmp.Or(pullBackOff.ReplaceAllString(waiting.Message, ""), waiting.Reason)
		return &Problem{Kind: CannotPull, Message: fmt.Sprintf("cannot pull the image %q: %s", container.Image, brief(cause))}
	case lacksCopyCommand(container, waiting.Message+cmp.Or(ended, &corev1.ContainerStateTerminated{}).Message):
		return cannotStart("cannot copy a plugin out of the image %q, which has no cp command; "+
			"use an image that has one, or a location", container.Image)
	case slices.Contains(createFailures, waiting.Reason):
		return cannotStart("cannot create the container %s: %s", container.Name, brief(waiting.Message))
	case status.State.Terminated != nil && status.State.Terminated.ExitCode == 0 && container.Name != plan.AppName:
		// An init container that has done its work.
		return nil
	case ended != nil:
		return cannotStart("cannot start: the container %s %s", container.Name, describeExit(container, ended))
	case waiting.Reason == "CrashLoopBackOff":
		return cannotStart("cannot start: the container %s keeps crashing", container.Name)
	default:
		return nil
	}
}

func cannotStart(format string, args ...any) *Problem {
	return &Problem{Kind: CannotStart, Message: fmt.Sprintf(format, args...)}
}

func lacksCopyCommand(container *corev1.Container, message string) bool {
	// runc and crun word this differently, and share these two parts.
	return slices.Index(container.Command, "cp") == 0 &&
		strings.Contains(message, "executable file") && strings.Contains(message, "not found")
}

// WithMountFailure returns the pod with the given cause as its problem, or as it is if there is none.
func (o *Object) WithMountFailure(cause string) *Object {
	if cause == "" {
		return o
	}
	object, pod := *o, *o.Pod
	pod.Problem = cannotStart("cannot mount its volumes: %s", brief(cause))
	object.Pod = &pod
	return &object
}

// describeExit completes a sentence that begins with a container.
func describeExit(container *corev1.Container, ended *corev1.ContainerStateTerminated) string {
	if ended.Reason != reasonOOMKilled {
		return fmt.Sprintf("exits with code %d: %s", ended.ExitCode, brief(lastWords(container, ended)))
	}
	if limit, limited := container.Resources.Limits[corev1.ResourceMemory]; limited {
		return "is OOMKilled at its memory limit of " + limit.String()
	}
	return "is OOMKilled"
}

// lastWords picks the cause out of the end of a container's log, without its timestamp.
func lastWords(container *corev1.Container, ended *corev1.ContainerStateTerminated) string {
	lines := strings.Split(strings.TrimSpace(ended.Message), "\n")
	for _, line := range slices.Backward(lines) {
		if cause := fatalMessage(line); cause != "" {
			return cause
		}
	}
	last := strings.TrimSpace(lines[len(lines)-1])
	switch {
	case strings.HasPrefix(last, "-"):
		// Only the end of the usage text is left, which follows any mistake in the flags.
		return fmt.Sprintf("it does not accept the arguments %q", container.Args)
	case parseLogLine(last).Level != "":
		// The program was ended in the middle of its work, and whatever it logged last is a coincidence.
		return cmp.Or(LastError(ended.Message), "its log ends with no error")
	case last == "" && len(container.Args) > 0:
		return fmt.Sprintf("%s, with the arguments %q", ended.Reason, container.Args)
	default:
		return cmp.Or(last, ended.Reason)
	}
}

func fatalMessage(line string) string {
	if match := flagError.FindStringSubmatch(line); match != nil {
		return match[1]
	}
	if strings.HasPrefix(line, "panic: ") {
		return line
	}
	if entry := parseLogLine(line); entry.Level == "fatal" || entry.Level == "panic" {
		return entry.Msg
	}
	return ""
}

// brief makes one bounded line of a cause.
func brief(cause string) string {
	return printable.Cut(strings.Join(strings.Fields(cause), " "), maxCauseBytes)
}
