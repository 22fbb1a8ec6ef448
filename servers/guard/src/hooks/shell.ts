import { join } from 'node:path';
import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { type Address, addressesIn, destinationsOf } from '../flow/addresses.ts';
import type { Sending } from '../flow/call.ts';
import { type Run, readRun } from './programs.ts';

/** What can be read off a shell command. It is grounds for a question, and never proof that the command is harmless. */
export interface ShellReading {
  readonly sending: Sending;
  /** The paths that it plainly writes or removes. */
  readonly written: readonly string[];
  /** Every word of it, without its quotes. */
  readonly words: readonly string[];
  /** It has a program that may do more than work on files. */
  readonly runsMore: boolean;
}

/** A command or a pipeline. Output passes from one to the next only through a file. */
interface Step {
  readonly words: readonly string[];
  readonly runs: readonly Run[];
  readonly outputs: readonly string[];
  /** The folders that it changes to. */
  readonly folders: readonly string[];
}

const DEEPEST = 4;
const MOST_FOLDERS = 8;
const NETWORK_CODE =
  /socket\b(?!\.io)|connect|urlopen|requests?\b|fetch|http|ftp|smtp|dns|host|registry|index-url/i;
const PLAINLY_A_HOST = /\.(com|net|org|example|\d+)$|[:/]/;
/** Where a server is told to listen. A program that is known to connect has its places read by itself. */
const LISTENS = /^(0\.0\.0\.0|127\.0\.0\.1)(:\d+){0,2}$/;

function descendants(node: SyntaxNode, found: SyntaxNode[] = []): SyntaxNode[] {
  found.push(node);
  forEachChild(node, (child) => descendants(child, found));
  return found;
}

function partsOf(node: SyntaxNode, parts: SyntaxNode[] = []): SyntaxNode[] {
  if (['Script', 'Statement', 'AndOr'].includes(node.type))
    forEachChild(node, (child) => partsOf(child, parts));
  else parts.push(node);
  return parts;
}

/** What a node does by itself: it is a command, sets a proxy, or opens a socket as only a shell can. */
function runsOf(node: SyntaxNode): Run[] {
  if (node.type === 'Assignment' && /(?<!no)_proxy$/i.test(node.name ?? '') && node.value?.type === 'Word')
    return [{ to: destinationsOf(node.value.value, true) }];
  if (node.type === 'Word' && /^\/dev\/(tcp|udp)\//.test(node.value))
    return [{ to: destinationsOf(node.value.split('/').slice(3, 5).join(':'), true) }];
  if (node.type !== 'Command') return [];
  const words = (node.name ? [node.name, ...node.suffix] : []).filter((word) => word.type === 'Word');
  const [input] = node.suffix.flatMap((one) =>
    one.type === 'HereDoc'
      ? (one.body?.text ?? [])
      : one.type === 'HereString'
        ? (one.target?.value ?? [])
        : [],
  );
  const args = words.map((word) => ({
    value: word.value,
    isComputed: descendants(word).some(({ type }) => /Expansion$|Substitution$/.test(type)),
  }));
  return [readRun(args, input)];
}

function stepOf(nodes: readonly SyntaxNode[]): Step {
  return {
    words: nodes.flatMap((node) =>
      node.type === 'Word' ? node.value : node.type === 'HereDocBody' ? node.text : [],
    ),
    runs: nodes.flatMap(runsOf),
    outputs: nodes
      .flatMap((node) =>
        node.type === 'Redirect' && node.operator.includes('>') ? (node.target?.value ?? []) : [],
      )
      .filter((target) => !/^(\d|\/dev\/(null|std\w+))$/.test(target)),
    folders: nodes.flatMap((node) => {
      const isCd = node.type === 'Command' && /^(cd|pushd)$/.test(node.name?.value ?? '');
      return isCd ? (node.suffix.findLast((word) => word.type === 'Word')?.value ?? '~') : [];
    }),
  };
}

/** The steps of a script, and of those that it hands to a shell. */
function stepsOf(source: string, depth = 0): Step[] {
  const unread = (run: Run): Step => ({ words: [source], runs: [run], outputs: [], folders: [] });
  if (depth > DEEPEST) return [unread({ blind: true })];
  const script = parse(source);
  const isBroken = descendants(script).some((node) => node.type === 'Script' && node.errors?.length);
  const steps = partsOf(script).flatMap((part) => {
    const step = stepOf(descendants(part));
    return [step, ...step.runs.flatMap((run) => (run.script ? stepsOf(run.script, depth + 1) : []))];
  });
  return isBroken ? [...steps, unread({})] : steps;
}

/** The links that a step may hand to a program. One in a commit message or in a search goes nowhere. */
function linksOf({ words, runs, outputs }: Step, runsMore: boolean): Address[] {
  const leavesFile = outputs.length > 0 || words.includes('tee');
  if (runs.every(({ isLocal }) => isLocal) && !(runsMore && leavesFile)) return [];
  const isCode =
    runs.every(({ isLocal, takesCode }) => isLocal || takesCode) &&
    !words.some((word) => NETWORK_CODE.test(word));
  const isPlace = ({ key, rest, text }: Address): boolean =>
    text.includes('://') || (!LISTENS.test(text) && (!isCode || PLAINLY_A_HOST.test(key + rest)));
  return words
    .flatMap((word) => addressesIn(word))
    .filter((address) => address.kind === 'odd' || (address.kind === 'link' && isPlace(address)));
}

/** Each path that a script writes, from where it starts and from where it has gone. A `cd` may fail, or be in a subshell. */
function writtenBy(steps: readonly Step[]): string[] {
  const from = (folder: string, path: string): string => {
    const spelled = path.replace(/^\$(HOME|\{HOME\})(?=\/|$)/, '~');
    return /^[/~]/.test(spelled) ? spelled : join(folder, spelled);
  };
  let folders = ['.'];
  const written = steps.flatMap((step) => {
    for (const next of step.folders)
      if (folders.length < MOST_FOLDERS) folders = [...folders, from(folders.at(-1) ?? '.', next)];
    const paths = [...step.outputs, ...step.runs.flatMap((run) => run.written ?? [])];
    return paths.flatMap((path) => folders.map((folder) => from(folder, path)));
  });
  return [...new Set(written)];
}

export function readShell(command: string): ShellReading {
  const steps = stepsOf(command);
  const runs = steps.flatMap((step) => step.runs);
  const words = steps.flatMap((step) => step.words);
  const runsMore = runs.some(({ isLocal }) => !isLocal);
  const to = [...runs.flatMap((run) => run.to ?? []), ...steps.flatMap((step) => linksOf(step, runsMore))];
  const reaches = to.length > 0 || runs.some((run) => run.to);
  const sending = {
    to,
    texts: runsMore ? [command, words.join(' ')] : [],
    uploads: reaches ? words.flatMap((word) => word.split(/[@=<]/)) : [],
    scripts: steps.flatMap((step) => (step.runs.every(({ isLocal }) => isLocal) ? [] : step.words)),
    blind: runs.some(({ blind }) => blind),
    opaque: runs.some(({ opaque }) => opaque),
  };
  return { sending, written: writtenBy(steps), words, runsMore };
}
