# The real Claude Code and Codex, for the tests of `askfirst wrap`. They run offline, in a temporary home.
clients_home="${XDG_CACHE_HOME:-$HOME/.cache}/askfirst/clients"
export CLAUDE_CODE="$clients_home/node_modules/.bin/claude" CODEX="$clients_home/node_modules/.bin/codex"
if [ ! -x "$CLAUDE_CODE" ] || [ ! -x "$CODEX" ]; then
  mkdir -p "$clients_home"
  echo '{}' >"$clients_home/package.json"
  bun add --cwd "$clients_home" --exact --trust @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4
fi
