package main

import (
	"context"
	"fmt"
	"os/exec"
)

func (d *demo) showStatus(ctx context.Context) error {
	manager, err := d.cluster.Manager(ctx)
	if err != nil {
		return err
	}
	output, err := exec.CommandContext(ctx, manager, "status", "--kubeconfig", d.cluster.Kubeconfig).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	sayLines(string(output))
	return nil
}
