import { expect, test } from 'bun:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { bin, installed, put } from './fixtures/project.ts';
import { site } from './fixtures/site.ts';
import { runsPackage } from './profiles/launch.ts';
import { PROFILES, propertiesOf } from './profiles/profile.ts';
import { namesFileToWrite } from './profiles/roles.ts';
import { namesTool } from './rules/policy.ts';

const npm = (name, ...args) => [process.execPath, installed(`node_modules/.bin/${name}`), ...args];

const COMMANDS = {
  '@azure-devops/mcp': () => npm('mcp-server-azuredevops', 'example', '--authentication', 'envvar'),
  '@bytebase/dbhub': ({ home }) => bin('dbhub', '--dsn', `sqlite://${home}/a.db`),
  '@cyanheads/git-mcp-server': () => bin('git-mcp-server'),
  '@modelcontextprotocol/server-filesystem': ({ home }) => bin('mcp-server-filesystem', home),
  '@modelcontextprotocol/server-github': () => npm('mcp-server-github'),
  '@modelcontextprotocol/server-memory': () => bin('mcp-server-memory'),
  '@modelcontextprotocol/server-postgres': ({ url }) =>
    npm('mcp-server-postgres', `postgres://${url.host}/a`),
  '@notionhq/notion-mcp-server': () => npm('notion-mcp-server'),
  '@playwright/mcp': () =>
    npm('playwright-mcp', '--caps', 'vision,pdf,devtools,network,storage,testing,config'),
  'chrome-devtools-mcp': () => npm('chrome-devtools-mcp', '--no-usage-statistics', '--no-performance-crux'),
  'mcp-server-fetch': () => [installed('python/bin/mcp-server-fetch')],
  'mcp-server-kubernetes': () => bin('mcp-server-kubernetes'),
};

test.each(PROFILES.map((profile) => [profile.package, profile]))(
  'the profile of %s fits the real package',
  async (name, profile) => {
    await using here = site();
    await using nowhere = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      fetch: () => new Response('', { status: 502 }),
    });
    const { url } = nowhere;
    // Without this, the Azure DevOps server looks its organisation up as it starts.
    put(
      `${here.path}/.ado_orgs.cache`,
      JSON.stringify({ example: { tenantId: 'example', refreshedOn: Date.now() } }),
    );
    const env = {
      ...here.env,
      HTTP_PROXY: url.origin,
      HTTPS_PROXY: url.origin,
      K8S_SERVER: url.origin,
      K8S_TOKEN: 'none',
      ADO_MCP_AUTH_TOKEN: 'none',
      CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
    };
    const [command, ...args] = COMMANDS[name]({ home: here.path, url });
    const client = new Client({ name: 'test', version: '1' });
    await using _closing = { [Symbol.asyncDispose]: () => client.close() };
    await client.connect(new StdioClientTransport({ command, args, env, cwd: here.path, stderr: 'ignore' }));
    const { tools } = await client.listTools();

    expect(runsPackage([command, ...args], here.path)).toBe(name);
    expect(client.getServerVersion().name).toBe(profile.calls_itself);
    const argumentsOf = (tool) => Object.keys(propertiesOf(tool));
    expect(Object.fromEntries(tools.map((tool) => [tool.name, argumentsOf(tool).join(' ')]))).toEqual(
      profile.arguments,
    );
    for (const { tools: globs, roles = {} } of profile.entries) {
      const named = tools.filter((tool) => namesTool(globs, tool.name));
      expect(named).toHaveLength([globs].flat().length);
      expect(named.flatMap(argumentsOf)).toEqual(expect.arrayContaining(Object.keys(roles)));
    }
    for (const tool of tools) {
      const entries = profile.entries.filter((entry) => namesTool(entry.tools, tool.name));
      expect(
        entries.some(({ effect }) => effect),
        tool.name,
      ).toBe(true);
      // The name of an attachment is no place on disk.
      const files = argumentsOf(tool).filter(
        (argument) => namesFileToWrite(argument) && argument !== 'fileName',
      );
      expect(files.filter((argument) => !entries.some(({ roles }) => roles?.[argument]))).toEqual([]);
    }
  },
);
