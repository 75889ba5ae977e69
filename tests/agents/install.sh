#!/usr/bin/env bash
# Installs the real agents that tests marked `agents` run, each at a fixed version.
#
#     tests/agents/install.sh [claude] [gemini] [opencode]     # With no name, all of them.
#
# They go into $PEERTURN_AGENTS, by default build/agents, and their programs into its bin/.
set -euo pipefail

folder=${PEERTURN_AGENTS:-$(dirname "$0")/../../build/agents}
mkdir -p "$folder/bin"
folder=$(cd "$folder" && pwd)

has_node_22() {
    "$1" -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null
}

find_node() {
    if has_node_22 node && command -v npm >/dev/null; then
        node=$(command -v node)
        return
    fi
    node=$folder/node/bin/node
    has_node_22 "$node" && return
    if ! command -v micromamba >/dev/null; then
        echo "The agents need Node 22 or later with npm. Install it, or micromamba." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$folder/node" --channel conda-forge nodejs=22
}

# install NAME "PROGRAM..." PACKAGE@VERSION...
install() {
    local prefix=$folder/$1 programs=$2
    shift 2
    if [[ $(cat "$prefix/installed" 2>/dev/null) != "$*" ]]; then
        npm install --loglevel=error --no-audit --no-fund --no-package-lock --prefix "$prefix" "$@"
        echo "$*" >"$prefix/installed"
    fi
    for program in $programs; do
        ln -sf "$prefix/node_modules/.bin/$program" "$folder/bin/"
    done
}

find_node
ln -sf "$node" "$folder/bin/node"
PATH=$(dirname "$node"):$PATH

(($#)) || set -- claude gemini opencode
for agent; do
    case $agent in
    claude)
        install claude "claude claude-agent-acp" \
            @anthropic-ai/claude-code@2.1.358 @agentclientprotocol/claude-agent-acp@0.117.1
        ;;
    gemini) install gemini gemini @google/gemini-cli@0.72.0 ;;
    opencode) install opencode opencode opencode-ai@1.19.5 ;;
    *)
        echo "There is no agent $agent here. Name claude, gemini or opencode." >&2
        exit 2
        ;;
    esac
done
