# shellcheck shell=bash
# Shared by the scripts beside it. Sourcing it changes to the root of the checkout.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit

# The compiler takes up to about 1.5 GB a job, and Ninja's default ignores memory.
job_count() {
  local cores memory_kb by_memory
  cores=$(nproc)
  memory_kb=$(awk '/^MemTotal:/ { print $2 }' /proc/meminfo)
  by_memory=$((memory_kb / 1500000))
  echo $((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))
}

install_missing() {
  local package missing=() as_root=()
  if [[ ${BERTH_SKIP_PACKAGES:-} == 1 ]]; then return; fi
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt-get. Install its equivalents of these Debian 12 packages," >&2
    echo "then run this again with BERTH_SKIP_PACKAGES=1: $*" >&2
    exit 1
  fi
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) != *[ih]i* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then return; fi
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || true
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"; then
    echo "Could not install ${missing[*]} (these are Debian 12's names)." >&2
    echo "Install them or their equivalents, then run this again with BERTH_SKIP_PACKAGES=1." >&2
    exit 1
  fi
}

# Arguments are further packages, so that apt-get runs once.
install_build_packages() {
  install_missing g++ cmake ninja-build ccache lld libboost-dev libssl-dev libsqlite3-dev nlohmann-json3-dev \
    libfmt-dev libspdlog-dev prometheus-cpp-dev libcli11-dev libeigen3-dev libyaml-cpp-dev libsvm-dev libxgboost-dev \
    libpq-dev libjemalloc-dev libzstd-dev libicu-dev libcsv-dev libcurl4-openssl-dev libhowardhinnant-date-dev \
    tzdata libzip-dev libpugixml-dev "$@"
}

install_test_packages() {
  install_build_packages libgtest-dev libgmock-dev librapidcheck-dev curl jq sqlite3 openssl python3 python3-numpy \
    stress-ng prometheus-node-exporter postgresql chromium chromium-driver python3-selenium fonts-dejavu-core \
    prometheus systemd dpkg-dev file groff-base python3-oslo.config python3-keystoneauth1 \
    victoria-metrics python3-openpyxl "$@"
}

# The real peers and clients that the test kits drive.
install_kit_packages() {
  install_missing python3-gabbi python3-placement python3-nova python3-keystone python3-osc-placement \
    python3-openstackclient python3-yaml python3-scipy
  install_kubernetes
}

# A real Nova. Debian also starts a RabbitMQ and a PostgreSQL of its own, which berth's scripts do not use.
install_cloud_packages() {
  install_missing python3-nova python3-placement python3-keystone python3-openstackclient python3-psycopg2 rabbitmq-server postgresql \
    curl jq "$@"
}

# Debian has no API server or scheduler. Without these, the Kubernetes kit test is skipped.
install_kubernetes() {
  local prefix=$PWD/.cache/kubernetes
  if [[ ${BERTH_SKIP_PACKAGES:-} == 1 || -n ${BERTH_KUBE_BIN:-} ]] || ! command -v micromamba >/dev/null; then return; fi
  if [[ -x $prefix/bin/kube-apiserver && -x $prefix/bin/kubectl && -x $prefix/bin/etcd ]]; then return; fi
  echo "Installing Kubernetes and etcd" >&2
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd
}

install_clang_packages() {
  install_build_packages clang-19 libclang-rt-19-dev llvm-19
}

install_lint_packages() {
  install_test_packages clang-format-19 clang-tidy-19 shellcheck flake8 mypy node-typescript git
}
