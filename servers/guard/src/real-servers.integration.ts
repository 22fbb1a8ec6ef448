import { describe, expect, test } from 'bun:test';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { accept, decline, spawn } from '@askfirst/core/testing';
import { bin } from './fixtures/project.ts';
import { MAIN, MASK, REVISIONS, site, until, yes } from './fixtures/site.ts';

const numbered = (length) => Array.from({ length }, (_, n) => `line ${n}\n`).join('');

describe.each(REVISIONS)('for a client on %s', (revision) => {
  const guard = (here, command, options = {}, flags = []) =>
    spawn(MAIN, {
      revision,
      cwd: here.path,
      ...options,
      env: { ...here.env, ...options.env },
      args: [...flags, '--', ...command],
    });

  test('filesystem: with no config, an overwrite shows its size and its diff', async () => {
    await using here = site();
    const path = join(here.path, 'a.txt');
    writeFileSync(path, `keep\n${numbered(40)}`);
    await using client = await guard(here, bin('mcp-server-filesystem', here.path), { behaviour: 'cancels' });
    const args = { path, content: 'keep\na\nb\nc\n' };
    // The server ignores this argument and writes, so it must not pass for a dry run.
    await client.call('write_file', { ...args, dryRun: true });
    const { outcome } = await client.call('write_file', args);
    expect(client.questions[1].message).toStartWith(
      'Run write_file on filesystem? +3 −40 lines (can be undone)\n',
    );
    expect(readFileSync(path, 'utf8')).toContain('line 39');
    const shown = await here.atTerminal(['approve', outcome.plan], /Yes/, ['y', /Only this call/]);
    expect(shown.out).toMatch(/-line 0.*-line 39.*\+c/s);
    expect((await client.call('write_file', args)).isError).toBe(false);
    expect((await client.call('read_text_file', { path })).structuredContent).toEqual({
      content: args.content,
    });
  });

  test('filesystem: edits and new files are previewed, and a file that changed meanwhile is left alone', async () => {
    await using here = site();
    const path = join(here.path, 'a.txt');
    function meddle() {
      writeFileSync(path, 'theirs\n');
      return yes;
    }
    await using client = await guard(here, bin('mcp-server-filesystem', here.path), {
      answers: [yes, yes, meddle],
    });
    await client.call('write_file', { path, content: 'one\ntwo\n' });
    await client.call('edit_file', { path, edits: [{ oldText: 'two', newText: 'three\nfour' }] });
    expect(readFileSync(path, 'utf8')).toBe('one\nthree\nfour\n');
    expect((await client.call('write_file', { path, content: 'mine\n' })).text).toContain(
      'preview has changed',
    );
    expect(readFileSync(path, 'utf8')).toBe('theirs\n');
    expect(client.questions.map(({ message }) => /\? (.*)/.exec(message)[1])).toEqual([
      'new, +2 −0 lines (can be undone)',
      '+2 −1 lines (can be undone)',
      '+1 −3 lines (can be undone)',
    ]);
  });

  test("filesystem: it gets the client's roots", async () => {
    await using here = site();
    const project = join(here.path, 'project');
    mkdirSync(project);
    const roots = [{ uri: pathToFileURL(project).href }];
    await using client = await guard(here, bin('mcp-server-filesystem'), { roots, answers: [yes] });
    await client.call('write_file', { path: join(project, 'a'), content: 'x\n' });
    expect(client.questions[0].message).toContain('new, +1 −0 lines');
    expect((await client.call('list_allowed_directories')).text).toContain(project);
  });

  test('memory: each delete shows what it touches', async () => {
    await using here = site();
    const env = { MEMORY_FILE_PATH: join(here.path, 'memory.jsonl') };
    const answers = [yes, yes, decline(), decline(), yes];
    await using client = await guard(here, bin('mcp-server-memory'), { env, answers }, [
      '--pass-env',
      'MEMORY_FILE_PATH',
    ]);
    const relations = [{ from: 'Ada', to: 'Bob', relationType: 'knows' }];
    await client.call('create_entities', {
      entities: ['Ada', 'Bob'].map((name) => ({ name, entityType: 'person', observations: ['tea'] })),
    });
    await client.call('create_relations', { relations });
    await client.call('delete_observations', { deletions: [{ entityName: 'Ada', observations: ['tea'] }] });
    await client.call('delete_relations', { relations });
    await client.call('delete_entities', { entityNames: ['Ada', 'Nobody'] });
    for (const { message } of client.questions.slice(2))
      expect(message).toMatch(/Preview: entities: [12], relations: 1/);
    expect(readFileSync(env.MEMORY_FILE_PATH, 'utf8')).not.toContain('Ada');
  });

  test('git: a clean, a commit and a hard reset show what they take', async () => {
    await using here = site();
    const path = join(here.path, 'repository');
    mkdirSync(path);
    const git = (...args) => Bun.$`git ${args}`.cwd(path).env(here.env).quiet();
    await git('init');
    await git('config', 'user.name', 'Test');
    await git('config', 'user.email', 'test@example.com');
    writeFileSync(join(path, 'a'), numbered(3));
    await git('add', 'a');
    writeFileSync(join(path, 'stray'), '');
    await using client = await guard(here, bin('git-mcp-server'), { answers: [decline(), yes, yes, yes] });
    await client.call('git_clean', { path, force: true });
    expect(client.questions[0].message).toMatch(/Preview: .*stray/);
    expect(existsSync(join(path, 'stray'))).toBe(true);
    await client.call('git_clean', { path, force: true });
    expect(existsSync(join(path, 'stray'))).toBe(false);
    expect((await client.call('git_commit', { path, message: 'Start' })).isError).toBe(false);
    writeFileSync(join(path, 'a'), numbered(1));
    await client.call('git_reset', { path, mode: 'hard', confirmed: true });
    expect(client.questions[2].message).toContain('+3 −0 lines');
    expect(client.questions[3].message).toContain('+0 −2 lines');
    expect(readFileSync(join(path, 'a'), 'utf8')).toBe(numbered(3));
    expect((await client.call('git_status', { path })).isError).toBe(false);
  });

  test('dbhub: even a SELECT asks, and sweeping SQL is flagged', async () => {
    await using here = site();
    const command = bin('dbhub', '--transport', 'stdio', '--dsn', `sqlite://${here.path}/shop.db`);
    await using client = await guard(here, command, { answers: [yes, decline(), yes] });
    await client.call('execute_sql', { sql: "CREATE TABLE t (a); INSERT INTO t VALUES ('kept')" });
    await client.call('execute_sql', { sql: 'DELETE FROM t' });
    expect(client.questions[1].message).toEndWith(
      'sql: DELETE FROM t\n! The SQL has DELETE or UPDATE with no WHERE.',
    );
    expect((await client.call('execute_sql', { sql: 'SELECT a FROM t' })).text).toContain('kept');
  });

  test('everything: it looks the same as without the guard, less its secrets', async () => {
    await using here = site();
    const [, script] = bin('mcp-server-everything');
    const abilities = { sampling: () => 'sampled!', roots: [{ uri: 'file:///work' }] };
    const env = { API_TOKEN: 'hush-hush', OTHER: 'inherited' };
    await using client = await guard(here, bin('mcp-server-everything'), { ...abilities, env }, [
      '--pass-env',
      'API_TOKEN',
    ]);
    await using direct = await spawn(script, { ...abilities, revision: '2025-11-25' });
    const plain = ({ name, description, inputSchema, outputSchema, annotations }) => ({
      name,
      description,
      inputSchema,
      outputSchema,
      annotations,
    });
    expect((await client.tools()).map(plain)).toEqual((await direct.tools()).map(plain));
    for (const [name, args] of [
      ['get-tiny-image', {}],
      ['get-resource-links', { count: 2 }],
      ['get-annotated-message', { messageType: 'error' }],
      ['get-structured-content', { location: 'Chicago' }],
    ]) {
      const [through, straight] = [await client.call(name, args), await direct.call(name, args)];
      expect([through.content, through.structuredContent]).toEqual([
        straight.content,
        straight.structuredContent,
      ]);
    }
    for (const [method, field] of [
      ['resources/list', 'resources'],
      ['resources/templates/list', 'resourceTemplates'],
      ['prompts/list', 'prompts'],
    ])
      expect((await client.request(method))[field]).toEqual((await direct.request(method))[field]);
    expect(await client.complete('completable-prompt', 'department', 'E')).toEqual(['Engineering']);
    expect((await client.read('demo://resource/dynamic/text/7')).text).toStartWith('Resource 7');
    const environment = (await client.call('get-env')).text;
    expect(environment).toContain(`"API_TOKEN": "${MASK}"`);
    expect(environment).toContain('"OTHER": "inherited"');
    await client.call('trigger-long-running-operation', { duration: 0.2, steps: 2 });
    expect(client.progress).toContainEqual({ progress: 1, total: 2 });
    client.answer(yes, accept({ name: 'Ada' }), yes, yes);
    expect((await client.call('trigger-elicitation-request')).text).toContain('Name: Ada');
    expect((await client.call('trigger-sampling-request', { prompt: 'Hi' })).text).toContain('sampled!');
    expect((await client.call('get-roots-list')).text).toContain('file:///work');
    await client.subscribe('demo://resource/dynamic/text/7');
    await client.call('toggle-subscriber-updates');
    await until(() => client.updates.length > 0);
  });

  test('kubernetes: a rule overrules a hint that is wrong', async () => {
    await using here = site();
    const env = { KUBECONFIG: join(here.path, 'kubeconfig'), HOME: here.path };
    await using cluster = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      fetch: () => new Response('', { status: 503 }),
    });
    const kubeconfig = {
      clusters: [{ name: 'test', cluster: { server: cluster.url.origin, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'test', user: {} }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    writeFileSync(env.KUBECONFIG, JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...kubeconfig }));
    const rules = [
      { tools: 'kubectl_context', when: 'args.operation == "set"', do: 'confirm' },
      { tools: '*_delete', do: 'deny' },
    ];
    const client = await here.guard(
      { k: { command: bin('mcp-server-kubernetes'), env, rules } },
      { revision, answers: [decline()] },
    );
    const names = (await client.tools()).map(({ name }) => name);
    expect(names).toContain('kubectl_get');
    expect(names).not.toContain('kubectl_delete');
    expect((await client.call('kubectl_context', { operation: 'set', name: 'other' })).outcome.status).toBe(
      'declined',
    );
  });
});
