package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// captureOwnLog keeps what the simulated node and the client libraries log off the terminal.
func (d *demo) captureOwnLog() error {
	file, err := os.Create(filepath.Join(d.cluster.Dir, "demo.log"))
	if err != nil {
		return err
	}
	logger := zap.New(zap.WriteTo(file))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	d.logPaths = append(d.logPaths, file.Name())
	return nil
}

// withLogs adds to a failure the paths of the logs that may explain it.
func (d *demo) withLogs(failure error) error {
	if len(d.logPaths) == 0 {
		return failure
	}
	list, err := d.saveLogs()
	if err != nil {
		return fmt.Errorf("%w\nSaving the logs failed too: %w", failure, err)
	}
	return fmt.Errorf("%w\nThe logs were kept:%s", failure, list)
}

// saveLogs copies the logs out of the cluster's directory, and lists the copies one to a line.
func (d *demo) saveLogs() (string, error) {
	dir, err := os.MkdirTemp("", "rollouts-demo-logs-")
	if err != nil {
		return "", err
	}
	var list strings.Builder
	for _, path := range d.logPaths {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		saved := filepath.Join(dir, filepath.Base(path))
		if err := os.WriteFile(saved, content, 0o600); err != nil {
			return "", err
		}
		fmt.Fprintf(&list, "\n  %s", saved)
	}
	return list.String(), nil
}
