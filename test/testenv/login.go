package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// Login is a process of the dashboard's login.
type Login struct {
	*Process
	// URL is its root, such as http://127.0.0.1:34567.
	URL string
}

// SessionKeyFile is the key that the logins of one cluster share.
func (c *Cluster) SessionKeyFile() string { return filepath.Join(c.Dir, "session.key") }

// StartLogin runs a login in front of a dashboard's address. It gets the administrator's kubeconfig, so that any use of
// its own credentials shows as a right that the person should not have.
func (c *Cluster) StartLogin(ctx context.Context, dashboard string, env []string, args ...string) (*Login, error) {
	manager, managerErr := c.Manager(ctx)
	addresses, err := FreeAddresses(ctx, 1)
	if _, missing := os.Stat(c.SessionKeyFile()); err == nil && missing != nil {
		err = os.WriteFile(c.SessionKeyFile(), []byte(rand.Text()), 0o600)
	}
	if err := errors.Join(managerErr, err); err != nil {
		return nil, err
	}
	process, err := c.StartProcess(manager, append([]string{
		"login", "--kubeconfig=" + c.Kubeconfig, "--bind-address=" + addresses[0], "--dashboard=" + dashboard,
		"--session-key-file=" + c.SessionKeyFile(),
	}, args...), env)
	if err != nil {
		return nil, err
	}
	login := &Login{Process: process, URL: "http://" + addresses[0]}
	err = Await(ctx, shortPoll, "the login", func() error {
		_, err := Download(ctx, http.DefaultClient, login.URL+"/login", "text/html")
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, process.Log())
	}
	return login, nil
}
