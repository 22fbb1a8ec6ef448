import { join, resolve } from 'node:path';
import { isRecord, type Values } from '@askfirst/core/runtime';
import { valueAt } from '../install/config-file.ts';
import { claudeHome, codexHome, filesIn } from '../install/places.ts';
import { readText } from '../install/rewrite.ts';
import { TOML } from '../install/toml.ts';
import { readObject } from './claude-settings.ts';

/** A server that a plugin brings. Its file is the plugin's, which an update replaces, so it cannot be wrapped. */
export interface PluginServer {
  /** As `NAME@MARKETPLACE`. */
  readonly plugin: string;
  /** What the client calls it. */
  readonly name: string;
  readonly entry: Values;
}

/** A plugin lists its servers in `.mcp.json`, or in its manifest, which may name other files. */
function serversIn(root: string, manifest: string): [string, Values][] {
  const declared = ['.mcp.json', readObject(join(root, manifest, 'plugin.json')).mcpServers ?? []].flat();
  const lists = declared.map((one) => {
    const list = typeof one === 'string' && one.endsWith('.json') ? readObject(resolve(root, one)) : one;
    return valueAt(list, ['mcpServers']) ?? list;
  });
  const text = JSON.stringify(Object.assign({}, ...lists.filter(isRecord)));
  const servers = JSON.parse(
    text.replace(/\$\{CLAUDE_PLUGIN_ROOT\}/g, () => JSON.stringify(root).slice(1, -1)),
  );
  return Object.entries(servers).filter((pair): pair is [string, Values] => isRecord(pair[1]));
}

/** The servers of every plugin that Claude Code has installed, whether it is enabled here or not. */
export function claudePluginServers(): PluginServer[] {
  const { plugins } = readObject(join(claudeHome(), 'plugins/installed_plugins.json'));
  return Object.entries(isRecord(plugins) ? plugins : {}).flatMap(([plugin, copies]) =>
    [copies]
      .flat()
      .flatMap((copy) => serversIn(String(valueAt(copy, ['installPath'])), '.claude-plugin'))
      .map(([name, entry]) => ({ plugin, name: `plugin:${plugin.split('@')[0]}:${name}`, entry })),
  );
}

/** The servers of the plugins that Codex has enabled. */
export function codexPluginServers(): PluginServer[] {
  const plugins = valueAt(TOML.parse(readText(join(codexHome(), 'config.toml')).replace(/^\ufeff/, '')), [
    'plugins',
  ]);
  return Object.entries(isRecord(plugins) ? plugins : {}).flatMap(([plugin, settings]) => {
    if (valueAt(settings, ['enabled']) === false) return [];
    const [own = '', marketplace = ''] = plugin.split('@');
    return filesIn(join(codexHome(), 'plugins/cache', marketplace, own), '*/.*-plugin/plugin.json')
      .flatMap((manifest) => serversIn(resolve(manifest, '../..'), manifest.split('/').at(-2) ?? ''))
      .map(([name, entry]) => ({ plugin, name, entry }));
  });
}
