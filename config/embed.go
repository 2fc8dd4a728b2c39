// Package config gives manager join the manifests that it shares with config/remote and config/agent.
package config

import _ "embed"

// The files, as YAML.
var (
	//go:embed remote/role.yaml
	RemoteRole string
	//go:embed agent/account.yaml
	AgentAccount string
	//go:embed agent/role.yaml
	AgentRole string
	//go:embed agent/deployment.yaml
	AgentDeployment string
)
