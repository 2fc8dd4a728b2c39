//go:build !linux

package cli

// unmapStartupCode has nothing to do where no pod runs.
func unmapStartupCode() error { return nil }
