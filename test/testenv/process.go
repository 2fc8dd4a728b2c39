package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const stopTimeout = 30 * time.Second

// tetherScript becomes the given program, and kills it if its parent dies without cleaning up, as
// on a test timeout. A script does this because envtest takes no process attributes.
const tetherScript = `#!/bin/sh
(
	while kill -0 $PPID; do
		kill -0 $$ || exit
		sleep 1
	done
	kill -KILL $$
) >/dev/null 2>&1 &
echo $$ >"$0.pid"
exec '%s' "$@"
`

// tether returns the path of a stand-in for program that cannot outlive this process.
func (c *Cluster) tether(program string) (string, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(program); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(c.Dir, "process-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(program))
	script := fmt.Sprintf(tetherScript, strings.ReplaceAll(program, "'", `'\''`))
	return path, os.WriteFile(path, []byte(script), 0o700)
}

// ControlPlanePIDs returns the process IDs of the API server and of etcd.
func (c *Cluster) ControlPlanePIDs() (apiServer, etcd int, err error) {
	apiServer, apiServerErr := tetheredPID(c.environment.ControlPlane.APIServer.Path)
	etcd, etcdErr := tetheredPID(c.environment.ControlPlane.Etcd.Path)
	return apiServer, etcd, errors.Join(apiServerErr, etcdErr)
}

// tetheredPID reads the process ID that tetherScript noted, since envtest does not tell it.
func tetheredPID(script string) (int, error) {
	noted, err := os.ReadFile(script + ".pid")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(noted)))
}

// Process is a program that runs no longer than its Cluster.
type Process struct {
	// LogPath is the file that takes its standard output and error.
	LogPath string

	command *exec.Cmd
	done    chan struct{}
}

// StartProcess runs the program at path in an empty directory. env, as NAME=value, is its whole
// environment, so that no proxy setting or kubeconfig of the caller's reaches it.
func (c *Cluster) StartProcess(path string, args, env []string) (*Process, error) {
	script, err := c.tether(path)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(script + ".log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	command := exec.Command(script, args...)
	command.Dir = filepath.Dir(script)
	command.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	command.Stdout, command.Stderr = log, log
	// Ctrl-C goes to the caller alone, which then stops things in order.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}

	p := &Process{LogPath: log.Name(), command: command, done: make(chan struct{})}
	go func() {
		_ = command.Wait() // ExitCode reports the outcome.
		close(p.done)
	}()
	c.processes = append(c.processes, p)
	return p, nil
}

// PID returns the process ID.
func (p *Process) PID() int { return p.command.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for the process to end. The code is -1 if a signal ended it.
func (p *Process) ExitCode() int {
	<-p.done
	return p.command.ProcessState.ExitCode()
}

// Log returns the output so far.
func (p *Process) Log() string {
	content, err := os.ReadFile(p.LogPath)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// LogTail returns the last lines of the output.
func (p *Process) LogTail(count int) string {
	lines := strings.Split(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Stop sends SIGTERM and waits. It returns an error unless the process exits with 0 in time.
func (p *Process) Stop() error {
	_ = p.command.Process.Signal(syscall.SIGTERM) // It fails only if the process has ended.
	name := filepath.Base(p.command.Path)
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		p.Kill()
		return fmt.Errorf("%s ignored SIGTERM for %s", name, stopTimeout)
	}
	if !p.command.ProcessState.Success() {
		return fmt.Errorf("%s ended with %s", name, p.command.ProcessState)
	}
	return nil
}

// Kill ends the process as a crash would, and waits for that.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // It fails only if the process has ended.
	<-p.done
}

// firstRace returns the first report of the race detector in a process's output.
func firstRace(log string) error {
	_, report, found := strings.Cut(log, "WARNING: DATA RACE")
	if !found {
		return nil
	}
	report, _, _ = strings.Cut(report, "==================")
	return errors.New("a data race:" + report)
}
