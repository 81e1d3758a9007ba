# shellcheck shell=bash
# Installs Debian packages for tools/demo and tools/check, which source this file.

build_packages=(
    meson ninja-build pkg-config gcc g++ libc6-dev
    liburing-dev libmimalloc-dev libzstd-dev libxxhash-dev libunistring-dev libstemmer-dev
    libsimdjson-dev libsystemd-dev systemtap-sdt-dev libcsv-dev zlib1g-dev
)

# shellcheck disable=SC2034  # The scripts that source this file use it.
packaging_packages=(build-essential debhelper git clang libbpf-dev)

package_lists_fetched=false

die() {
    echo "$0: $*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo > /dev/null; then
        sudo "$@"
    else
        die "there is no sudo here; as root, run: $*"
    fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2> /dev/null) =~ (^|$'\n')installed ]]
}

fetch_package_lists() {
    if ! $package_lists_fetched; then
        as_root apt-get update -qq
        package_lists_fetched=true
    fi
}

# Container images usually come without the lists.
need_package_lists() {
    if [[ -z $(apt-get indextargets 'Created-By: Packages') ]]; then
        fetch_package_lists
    fi
}

# Installs what a build needs, and the packages named. It asks for root only if one is missing.
install_missing_packages() {
    local wanted=("${build_packages[@]}" "$@") missing=() package
    command -v apt-get > /dev/null || die "this needs Debian's apt-get, for: ${wanted[*]}"
    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    if ((${#missing[@]} > 0)); then
        echo "Installing ${missing[*]}"
        fetch_package_lists
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --yes --no-install-recommends "${missing[@]}"
    fi
}
