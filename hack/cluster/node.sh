# shellcheck shell=bash
# containerd, the kubelet and kube-proxy.
# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# A node writes to fixed paths and sets kernel parameters that no namespace covers. Mounts, which
# only the cluster sees, send those writes elsewhere.
shield_host() {
  local path parameter copy
  for path in /run /var/log /var/lib/cni /var/lib/kubelet; do
    mkdir -p "$path"
    mount --types tmpfs cluster "$path"
  done
  mkdir "$state/sysctl"
  for parameter in kernel.panic kernel.panic_on_oops kernel.keys.root_maxbytes kernel.keys.root_maxkeys \
    vm.overcommit_memory vm.panic_on_oom; do
    path=/proc/sys/${parameter//.//}
    copy=$state/sysctl/$parameter
    cat "$path" >"$copy"
    mount --bind "$copy" "$path"
  done
  mount --make-rshared /
}

start_containerd() {
  mkdir "$state/cni"
  cat >"$state/cni/pods.conflist" <<EOT
{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [{
    "type": "bridge",
    "isDefaultGateway": true,
    "hairpinMode": true,
    "ipam": {"type": "host-local", "ranges": [[{"subnet": "$pod_cidr"}]]}
  }]
}
EOT
  cat >"$state/containerd.toml" <<EOT
version = 2
root = "$state/containerd"

[grpc]
  address = "$containerd_socket"

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$sandbox_image"
  # The machine may itself be a container, where these three are not to be had.
  disable_apparmor = true
  disable_hugetlb_controller = true
  restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "$cni_plugins"
  conf_dir = "$state/cni"
EOT
  daemon containerd --config="$state/containerd.toml"
  await containerd "${ctr[@]}" version
  "${ctr[@]}" images import "$state/sandbox.tar"
}

start_kubelet() {
  cat >"$state/kubelet.yaml" <<EOT
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$containerd_socket
authentication:
  x509:
    clientCAFile: $pki/admin.crt
maxPods: 250
# The cluster has no DNS.
resolvConf: ""
# The machine is not the kubelet's to manage.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
# A full disk must not cost an image, because none can be pulled again.
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
EOT
  daemon kubelet --config="$state/kubelet.yaml" --kubeconfig="$KUBECONFIG" \
    --hostname-override="$node_name" --node-ip="$node_ip"
}

start_node() {
  shield_host
  start_containerd
  start_kubelet
  # The zeros leave the machine's connection tracking as it is.
  daemon kube-proxy --kubeconfig="$KUBECONFIG" --hostname-override="$node_name" --cluster-cidr="$pod_cidr" \
    --conntrack-max-per-core=0 --conntrack-tcp-timeout-close-wait=0 --conntrack-tcp-timeout-established=0
  await "the node" kubectl wait "node/$node_name" --for=condition=Ready --timeout=5s
}
