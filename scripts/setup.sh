# Sourced by scripts/run and scripts/test. Each step is idempotent.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
export PATH=$PATH:/usr/sbin:/sbin

log() { echo "nerboard: $*" >&2; }
has_command() { command -v "$1" >/dev/null; }
has_library() { ldconfig -p | grep -F "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  else
    log "this needs sudo, to run: $*"
    sudo "$@"
  fi
}

install_packages() {
  log "installing system packages: $*"
  has_command apt-get || { log "there is no apt-get here; please install them yourself"; return 1; }
  # One broken source should not stop an install that the others can serve.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

is_supported_python() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; }

find_python() {
  local name
  for name in "${PYTHON:-python3}" python3.15; do
    if is_supported_python "$name"; then
      echo "$name"
      return
    fi
  done
  log "Python 3.15 or later is needed; install it, or name it in the variable PYTHON"
  return 1
}

set_up_venv() {
  local python
  is_supported_python "$venv/bin/python" && "$venv/bin/python" -c 'import pip' 2>/dev/null && return
  python=$(find_python)
  "$python" -c 'import ensurepip' 2>/dev/null ||
    install_packages "$("$python" -c 'import sys; print("python3.%d-venv" % sys.version_info[1])')"
  "$python" -m venv --clear "$venv"
}

# Usage: install_requirements FILE...
install_requirements() {
  local file stamp
  for file in "$@" pyproject.toml; do
    stamp=$venv/installed-$file
    cmp -s "$root/$file" "$stamp" && continue
    log "installing from $file into .venv"
    if [ "$file" = pyproject.toml ]; then
      "$venv/bin/python" -m pip install --quiet --no-deps --editable "$root"
    else
      "$venv/bin/python" -m pip install --quiet --requirement "$root/$file"
    fi
    cp "$root/$file" "$stamp"
  done
}

set_up_sandbox() {
  [ "$(uname)" = Linux ] || return 1
  if ! { has_command bwrap && has_command setpriv && has_library libseccomp.so.2; }; then
    install_packages bubblewrap libseccomp2 util-linux mount || return 1
  fi
  # Ubuntu 24.04 lets a program make user namespaces only if an AppArmor profile says so.
  if grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns; then
    enable_bwrap_profile /etc/apparmor.d /usr/share/apparmor/extra-profiles
  fi
}

# Usage: enable_bwrap_profile PROFILE_DIRECTORY EXTRA_PROFILE_DIRECTORY
# The distribution's profile lets bubblewrap make namespaces, but denies capabilities to its children.
enable_bwrap_profile() {
  local target=$1/bwrap-userns-restrict packaged=$2/bwrap-userns-restrict
  local path obsolete=() is_covered=
  for path in "$1"/*; do
    if grep -qs '^profile nerboard-bwrap ' "$path"; then
      # nerboard 0.1.0 installed it. It lifts the restriction for every local user.
      obsolete+=("$path")
    elif grep -Eqs '^[[:space:]]*(profile [^ ]+ )?/usr/bin/bwrap .*\{' "$path"; then
      # Two profiles for one program would conflict.
      is_covered=$path
    fi
  done
  if [ -z "$is_covered" ]; then
    [ -e "$packaged" ] || install_packages apparmor-profiles || return 1
    [ -e "$packaged" ] || { log "$packaged is missing; upgrade apparmor-profiles"; return 1; }
    log "letting bubblewrap make user namespaces, in $target"
    # Loaded before it is installed, so that a failure is tried again by the next run.
    as_root apparmor_parser --replace --skip-cache "$packaged" &&
      as_root install -m 644 "$packaged" "$target" || return 1
  fi
  for path in "${obsolete[@]}"; do
    log "removing the obsolete AppArmor profile $path"
    # This fails if the profile is not loaded, and the file must be deleted anyway.
    as_root apparmor_parser --remove "$path" || true
    as_root rm "$path" || return 1
  done
}

# Ubuntu's Chromium is a snap, which cannot reach the tests' temporary directories.
needs_playwrights_browser() { ! has_command chromium && grep -qs '^ID=ubuntu' /etc/os-release; }

set_up_playwrights_browser() {
  [ -e "$venv/installed-browser" ] && return
  as_root "$venv/bin/playwright" install-deps chromium
  "$venv/bin/playwright" install chromium
  touch "$venv/installed-browser"
}

# The tests start their own servers, so the packages' system services are neither run nor enabled.
set_up_test_tools() {
  local packages=() policy=/usr/sbin/policy-rc.d package status=0
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || has_command initdb || packages+=(postgresql)
  has_command redis-server || packages+=(redis-server)
  has_command nginx || packages+=(nginx)
  has_command openssl || packages+=(openssl)
  has_command git || packages+=(git)
  has_command curl || packages+=(curl)
  has_command chromium || needs_playwrights_browser || packages+=(chromium fonts-dejavu-core)
  # Playwright's driver needs it, and a minimal Debian lacks it.
  has_library libatomic.so.1 || packages+=(libatomic1)
  /usr/bin/python3 -I -c 'import swift' 2>/dev/null || packages+=(python3-swift)
  [ ${#packages[@]} -gt 0 ] || return 0
  (
    if [ ! -e "$policy" ]; then
      trap 'as_root rm -f "$policy"' EXIT
      printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
      as_root chmod 755 "$policy"
    fi
    install_packages "${packages[@]}"
  ) || status=$?
  for package in "${packages[@]}"; do
    if [ -d /run/systemd/system ] && systemctl --quiet is-enabled "$package" 2>/dev/null; then
      as_root systemctl --quiet disable "$package"
    fi
  done
  return $status
}
