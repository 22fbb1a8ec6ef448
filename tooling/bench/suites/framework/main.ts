import { temporaryFolder } from '@askfirst/core/testing';
import { measureInbox } from './inbox.ts';
import { measureRecords } from './records.ts';
import { measureStartUp } from './start-up.ts';
import { measureApproval, measureHttp, measureStdio } from './throughput.ts';

const PARTS = {
  start: measureStartUp,
  stdio: measureStdio,
  http: measureHttp,
  approval: measureApproval,
  records: measureRecords,
  inbox: measureInbox,
};

const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`This benchmark has no part "${unknown}". Choose from: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

using home = temporaryFolder();
for (const [name, measure] of Object.entries(PARTS)) {
  if (wanted.length === 0 || wanted.includes(name)) await measure(home.path);
}
