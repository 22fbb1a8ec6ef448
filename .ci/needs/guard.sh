# The real servers that the guard's profiles describe, beside those in its package.json. They run offline, in a temporary home.
export GUARD_SERVERS="${XDG_CACHE_HOME:-$HOME/.cache}/askfirst/guard-servers-1"
if [ ! -f "$GUARD_SERVERS/bun.lock" ]; then
  mkdir -p "$GUARD_SERVERS"
  echo '{}' >"$GUARD_SERVERS/package.json"
  # Later versions of the Azure DevOps server do not start without a binary that is in no registry.
  bun add --cwd "$GUARD_SERVERS" --exact --ignore-scripts @playwright/mcp@0.0.86 chrome-devtools-mcp@1.13.0 \
    @notionhq/notion-mcp-server@2.5.2 @azure-devops/mcp@2.9.0 @modelcontextprotocol/server-github@2025.4.8 \
    @modelcontextprotocol/server-postgres@0.6.2
fi
[ -x "$GUARD_SERVERS/python/bin/mcp-server-fetch" ] ||
  micromamba create -y -q -p "$GUARD_SERVERS/python" --override-channels -c conda-forge mcp-server-fetch=2025.4.7
