import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { temporaryFolder } from '@askfirst/core/testing';
import { crowd } from './crowd.ts';
import * as greedy from './greedy/scenarios.ts';
import { guardKilled, guardReplicasKilled } from './guard-kills.ts';
import { killedInTransitions } from './kills.ts';
import { longReplies } from './long-replies.ts';
import { manyHttpCalls, manyStdioCalls, unansweredQuestions } from './memory.ts';
import * as parsers from './parsers.ts';
import * as serverParsers from './server-parsers.ts';
import type { Scenario } from './trial.ts';
import { undoKilled } from './undo-kills.ts';
import { killedMidApply, stopsReading, vanishMidApply, vanishMidQuestion } from './vanishing.ts';

const SCENARIOS: Record<string, Scenario> = {
  manyStdioCalls,
  manyHttpCalls,
  unansweredQuestions,
  crowd,
  vanishMidQuestion,
  vanishMidApply,
  killedMidApply,
  killedInTransitions,
  guardKilled,
  guardReplicasKilled,
  undoKilled,
  stopsReading,
  longReplies,
  ...greedy,
  ...parsers,
  ...serverParsers,
};
const LIMIT_MS = 1_200_000;

const { values, positionals } = parseArgs({
  options: { short: { type: 'boolean' }, seed: { type: 'string', default: '1' } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown) {
  console.error(`There is no scenario "${unknown}". Choose from: ${Object.keys(SCENARIOS).join(', ')}.`);
  process.exit(2);
}

const tally = { passed: 0, failed: 0 };
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  using home = temporaryFolder();
  let draws = 0;
  const run = scenario({
    launch: { file: join(import.meta.dir, '../servers/confirming.ts'), home: home.path },
    size: (full, short = full / 10) => (values.short ? short : full),
    random: () => Bun.hash.xxHash32(`${values.seed} ${name} ${draws++}`) / 2 ** 32,
    seed: Bun.hash.xxHash32(values.seed),
  });
  const hung = Bun.sleep(LIMIT_MS).then(() =>
    Promise.reject(new Error(`It hung: no end after ${LIMIT_MS / 1000} s.`)),
  );
  try {
    console.log(`ok    ${name}: ${await Promise.race([run, hung])}`);
    tally.passed += 1;
  } catch (error) {
    console.log(`FAIL  ${name}, seed ${values.seed}:`, error);
    tally.failed += 1;
  }
}
console.log(`${tally.passed} passed, ${tally.failed} failed`);
process.exit(tally.failed > 0 ? 1 : 0);
