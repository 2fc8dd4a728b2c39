# shellcheck shell=bash
# etcd, the API server, the controller manager and the scheduler.
# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# self_signed NAME SUBJECT [OPENSSL_ARGS...] makes a certificate that is its own authority.
self_signed() {
  openssl req -x509 -days 365 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
    -keyout "$pki/$1.key" -out "$pki/$1.crt" -subj "$2" "${@:3}"
}

write_credentials() {
  mkdir "$pki"
  self_signed server /CN=kube-apiserver \
    -addext "subjectAltName=IP:127.0.0.1,IP:$node_ip,IP:$api_service_ip,DNS:kubernetes.default.svc"
  self_signed admin /O=system:masters/CN=admin
  self_signed tokens /CN=service-accounts
  cat >"$KUBECONFIG" <<EOT
apiVersion: v1
kind: Config
current-context: test
contexts:
  - name: test
    context: {cluster: test, user: admin}
clusters:
  - name: test
    cluster: {server: "https://127.0.0.1:6443", certificate-authority: "$pki/server.crt"}
users:
  - name: admin
    user: {client-certificate: "$pki/admin.crt", client-key: "$pki/admin.key"}
EOT
}

# The components and the tests are all "admin", so the log holds just the requests that pods make.
write_audit_policy() {
  cat >"$state/audit-policy.yaml" <<EOT
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages:
  - RequestReceived
rules:
  - level: Metadata
    userGroups: ["system:serviceaccounts"]
EOT
}

start_api_server() {
  # OpenShift enforces the permissions of owner references, so the operator's role must pass that too.
  daemon kube-apiserver \
    --advertise-address="$node_ip" \
    --audit-log-maxsize=1000 \
    --audit-log-path="$logs/audit.log" \
    --audit-policy-file="$state/audit-policy.yaml" \
    --authorization-mode=RBAC \
    --client-ca-file="$pki/admin.crt" \
    --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
    --etcd-servers=http://127.0.0.1:2379 \
    --kubelet-client-certificate="$pki/admin.crt" \
    --kubelet-client-key="$pki/admin.key" \
    --kubelet-preferred-address-types=InternalIP \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file="$pki/tokens.crt" \
    --service-account-signing-key-file="$pki/tokens.key" \
    --service-cluster-ip-range="$service_cidr" \
    --tls-cert-file="$pki/server.crt" \
    --tls-private-key-file="$pki/server.key"
  echo $! >"$state/kube-apiserver.pid"
  await "the API server" kubectl get --raw=/readyz
}

# A server that shuts down gracefully would go on serving its watches for a minute.
stop_api_server() {
  local pid
  pid=$(<"$state/kube-apiserver.pid")
  kill -KILL "$pid"
  rm "$state/kube-apiserver.pid"
  await "the API server to stop" test ! -e "/proc/$pid"
}

start_control_plane() {
  write_credentials
  write_audit_policy

  daemon etcd --data-dir="$state/etcd"
  start_api_server

  local alone=(--kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0)
  daemon kube-scheduler "${alone[@]}"
  daemon kube-controller-manager "${alone[@]}" \
    --kube-api-burst=300 \
    --kube-api-qps=200 \
    --root-ca-file="$pki/server.crt" \
    --service-account-private-key-file="$pki/tokens.key"
  await "the controller manager" kubectl get serviceaccount default
}
