#!/usr/bin/env bash
# Packs the TypeScript package, installs it in a new project outside the checkout, and runs the
# tests there. So they see only what a user gets. Arguments go to `node --test`.
set -euo pipefail
tests=$(dirname "$(readlink -f "$0")")
export VARVE_SOURCE=$tests/../..
package=$VARVE_SOURCE/tools/typescript

if [[ ! -d $package/node_modules ]] || ! command -v npm > /dev/null; then
    echo "Skipped: this needs Node, and \`npm ci\` in tools/typescript; tools/check sees to both"
    exit 77
fi

scratch=$(mktemp --directory)
trap 'rm -r "$scratch"' EXIT
export npm_config_cache=$scratch/cache npm_config_offline=true npm_config_update_notifier=false

# Packing builds, so it works on a copy.
mkdir "$scratch/package" "$scratch/project"
cp -r "$package"/{package.json,tsconfig.json,src} "$scratch/package"
ln -s "$package/node_modules" "$scratch/package"
cd "$scratch/package"
npm pack --silent --pack-destination "$scratch"

cd "$scratch/project"
echo '{"private": true}' > package.json
npm install --no-audit --no-fund "$scratch"/varve-*.tgz
cp "$tests"/*.{mjs,cts} .
node --test "$@" ./*.test.mjs
