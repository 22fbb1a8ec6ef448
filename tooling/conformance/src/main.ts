import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const REVISIONS = ['2025-11-25', '2026-07-28'];
/** Scenarios that the suite runs and does not score. It always skips the one for task notifications. */
const ALSO_REQUIRED = /scenario: (tasks-(?!status-notifications)\S+|json-schema-2020-12)$/gm;
const SUITE = fileURLToPath(
  new URL('.', import.meta.resolve('@modelcontextprotocol/conformance/package.json')),
);

const FIXTURE = join(import.meta.dir, 'fixture.ts');
const GUARD = join(import.meta.dir, '../../../servers/guard/src/main.ts');

/** A server to run the suite against. */
interface Subject {
  readonly name: string;
  readonly args: readonly string[];
  /** The scenarios that it cannot pass, and why. */
  readonly exempt: readonly { readonly scenarios: RegExp; readonly why: string }[];
}

interface Check {
  readonly id: string;
  readonly status: string;
  readonly errorMessage?: string;
}

/** Passes the fixture's stderr on, and gives the URL that it announces. */
function announcedUrl(stderr: ReadableStream<Uint8Array>): Promise<string> {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  void (async () => {
    let said = '';
    for await (const chunk of stderr) {
      process.stderr.write(chunk);
      said += Buffer.from(chunk).toString();
      const url = /listening at (\S+)\n/.exec(said)?.[1];
      if (url) resolve(url);
    }
    reject(new Error('The fixture server ended before it listened.'));
  })();
  return promise;
}

function runSuite(url: string, args: readonly string[]): Promise<number> {
  const command = [process.execPath, join(SUITE, 'dist/index.js'), 'server', '--url', url, ...args];
  return Bun.spawn(command, { stdout: 'inherit', stderr: 'inherit' }).exited;
}

/** The suite's exit code lets warnings through, and a scenario that checked nothing. This does not. */
async function faultsOf(scenario: string, results: string): Promise<string[]> {
  const [file] = new Bun.Glob(`server-${scenario}-[0-9]*/checks.json`).scanSync(results);
  const checks = file ? ((await Bun.file(join(results, file)).json()) as Check[]) : [];
  const faults = checks
    .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
    .map(({ id, status, errorMessage }) => `${scenario}: ${status} in ${id}: ${errorMessage}`);
  return checks.some(({ status }) => status === 'SUCCESS')
    ? faults
    : [...faults, `${scenario}: nothing passed`];
}

async function runRequirements({ name, exempt }: Subject, url: string, folder: string): Promise<number> {
  const report: string[] = [];
  let failed = false;
  for (const revision of REVISIONS) {
    const results = join(folder, name, revision);
    const requirements = await Bun.file(join(SUITE, 'requirements', `${revision}.yaml`)).text();
    const { server } = Bun.YAML.parse(requirements) as { server: string[] };
    const unscored = Array.from(requirements.matchAll(ALSO_REQUIRED), ([, scenario = '']) => scenario);
    const all = [...new Set([...server, ...unscored])];
    const required = all.filter((scenario) => !exempt.some(({ scenarios }) => scenarios.test(scenario)));
    // The suite cannot leave a scenario out of a revision's set, and an exempt one may run until it times out.
    const selections =
      required.length === all.length
        ? [['--requirements', revision]]
        : required.map((scenario) => ['--scenario', scenario, '--spec-version', revision, '--force']);
    for (const selection of selections)
      if ((await runSuite(url, [...selection, '--output-dir', results])) !== 0) failed = true;
    for (const { scenarios, why } of exempt) {
      const left = all.filter((scenario) => scenarios.test(scenario));
      if (left.length > 0) report.push(`${name}, ${revision}: ${left.join(', ')} cannot pass, since ${why}`);
    }
    const faults = await Promise.all(required.map((scenario) => faultsOf(scenario, results)));
    const clean = faults.filter((found) => found.length === 0).length;
    report.push(
      ...faults.flat(),
      `${name}, ${revision}: ${clean} of ${required.length} required scenarios passed with no warning`,
    );
    failed ||= clean < required.length;
  }
  console.log(`\n${report.join('\n')}`);
  if (failed) console.log('See what one needs with: bun run conformance [guard] --scenario NAME');
  return failed ? 1 : 0;
}

async function run(subject: Subject, folder: string, args: readonly string[]): Promise<number> {
  // The suite sends no token.
  const server = Bun.spawn([process.execPath, ...subject.args, '--http', '0', '--any-local-user'], {
    env: { ...process.env, XDG_STATE_HOME: folder },
    stderr: 'pipe',
  });
  try {
    const url = await announcedUrl(server.stderr);
    return await (args.length > 0 ? runSuite(url, args) : runRequirements(subject, url, folder));
  } finally {
    server.kill('SIGKILL');
    await server.exited;
  }
}

/** The guard, in front of the fixture on stdio, with every tool allowed. */
function guardIn(folder: string): Subject {
  const config = join(folder, 'guard.yaml');
  const fixture = {
    command: [process.execPath, FIXTURE],
    env: { XDG_STATE_HOME: folder },
    rules: [{ tools: '*', do: 'allow' }],
  };
  writeFileSync(config, JSON.stringify({ servers: { fixture } }));
  const exempt = [
    {
      scenarios: /^input-required-result-ignore-extra-params$/,
      why: 'it answers before it is asked, and the guard passes on only the answers to questions that it has put',
    },
  ];
  return { name: 'guard', args: [GUARD, '--config', config], exempt };
}

const folder = mkdtempSync(join(tmpdir(), 'askfirst-conformance-'));
try {
  const subjects: Subject[] = [{ name: 'fixture', args: [FIXTURE], exempt: [] }, guardIn(folder)];
  const words = process.argv.slice(2);
  const named = subjects.filter(({ name }) => name === words[0]);
  const args = words.slice(named.length);
  const chosen = named.length > 0 ? named : args.length > 0 ? subjects.slice(0, 1) : subjects;
  for (const subject of chosen) if ((await run(subject, folder, args)) !== 0) process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
