#!/usr/bin/env bash
# Usage: wheel_test.sh SOURCE BUILD PYTHON
# Makes a wheel from a git URL, with the binaries of BUILD, and tries it. pip needs an index for the rest.
set -euxo pipefail
source=$1 build=$2 python=$3
git -C "$source" rev-parse --git-dir || exit 77

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

git init --quiet repository
git -C repository --work-tree="$source" add --all
git -C repository -c user.name=test -c user.email=test@example.invalid commit --quiet --no-gpg-sign --message test

"$python" -m pip wheel --quiet --disable-pip-version-check --no-deps "git+file://$work/repository" \
  --config-settings={cmake.source-dir=tests/install/prebuilt,cmake.define.BUILT="$build",install.strip=false}
"$source/scripts/try-wheel" gossamer-*.whl "$python"
