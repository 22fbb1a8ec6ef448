# The real Claude Code and Codex, for the tests of `askfirst wrap`. They run offline, in a temporary home.
clients_home="${XDG_CACHE_HOME:-$HOME/.cache}/askfirst/clients"
export CLAUDE_CODE="$clients_home/node_modules/.bin/claude" CODEX="$clients_home/node_modules/.bin/codex"
if [ ! -x "$CLAUDE_CODE" ] || [ ! -x "$CODEX" ]; then
  mkdir -p "$clients_home"
  echo '{}' >"$clients_home/package.json"
  bun add --cwd "$clients_home" --exact --trust @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4
fi

# The tests of hooks have the agent run curl, serve it a page over TLS, and look for a hook's shell.
clients_needs=()
command -v curl >/dev/null || clients_needs+=(curl)
command -v openssl >/dev/null || clients_needs+=(openssl)
command -v ps >/dev/null || clients_needs+=(procps)
if [ "${#clients_needs[@]}" -gt 0 ]; then
  clients_apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  [ "$(id -u)" = 0 ] || clients_apt=(sudo "${clients_apt[@]}")
  "${clients_apt[@]}" update
  "${clients_apt[@]}" install -y --no-install-recommends "${clients_needs[@]}"
fi
