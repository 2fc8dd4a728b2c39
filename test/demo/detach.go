package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// detachedVariable is set for the copy of this program that runDetached starts.
	detachedVariable = "ROLLOUTS_DEMO_DETACHED"
	// callerDescriptor is where that copy finds the first of exec.Cmd's ExtraFiles.
	callerDescriptor = 3
)

// runDetached plays the demo in a copy of this program that has a session of its own, and returns
// once the copy says that it got through. The copy owns the cluster, so one signal cleans up.
func runDetached(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	child := exec.Command(self) //nolint:noctx // It has to outlive ctx.
	child.Env = append(os.Environ(), detachedVariable+"=1")
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.ExtraFiles = []*os.File{writer}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(child.Start(), writer.Close()); err != nil {
		return err
	}
	// Ctrl-C does not reach another session, so pass it on for as long as this process waits.
	stopForwarding := context.AfterFunc(ctx, func() { _ = child.Process.Signal(syscall.SIGTERM) })
	defer stopForwarding()

	_, err = reader.Read(make([]byte, 1))
	if err == nil {
		return nil
	}
	return fmt.Errorf("its background process ended: %w", child.Wait())
}

// caller is the detached copy's line to the process that waits in runDetached.
type caller struct {
	pipe *os.File
}

// waitingCaller returns nil unless this process is the detached copy.
func waitingCaller() *caller {
	if os.Getenv(detachedVariable) == "" {
		return nil
	}
	syscall.CloseOnExec(callerDescriptor)
	return &caller{pipe: os.NewFile(callerDescriptor, "caller")}
}

// release lets the caller exit. It gives up the caller's output first, or whoever reads that
// through a pipe would wait for as long as the cluster lives.
func (c *caller) release() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	err = errors.Join(unix.Dup2(int(null.Fd()), unix.Stdout), unix.Dup2(int(null.Fd()), unix.Stderr), null.Close())
	if err != nil {
		return err
	}
	_, err = c.pipe.Write([]byte{1})
	return errors.Join(err, c.pipe.Close())
}
