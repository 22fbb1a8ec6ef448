# shellcheck shell=bash
# What safe-deploy's integration tests run against: an SSH server, a login shell that is not POSIX, Git LFS and a Kubernetes control plane.

if [ ! -x /usr/sbin/sshd ] || ! hash ssh git-lfs tcsh 2>/dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  if [ ! -x /usr/sbin/sshd ]; then
    # The tests start their own server on loopback. This keeps the package from starting one on port 22.
    "${as_root[@]}" mkdir -p /etc/ssh
    "${as_root[@]}" touch /etc/ssh/sshd_not_to_be_run
  fi
  "${as_root[@]}" apt-get -o DPkg::Lock::Timeout=300 update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq \
    --no-install-recommends openssh-server openssh-client git-lfs tcsh
fi
# sshd refuses to start as root without its privilege-separation folder.
if [ "$(id -u)" = 0 ]; then mkdir -p /run/sshd; fi

kubernetes="${XDG_CACHE_HOME:-$HOME/.cache}/askfirst/kubernetes-1.34.3"
if [ ! -x "$kubernetes/bin/kube-apiserver" ]; then
  micromamba create -y -q -p "$kubernetes" --override-channels -c conda-forge \
    kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
fi
export KUBERNETES_BIN="$kubernetes/bin"
