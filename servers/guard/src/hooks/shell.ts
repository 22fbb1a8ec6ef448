import { basename } from 'node:path';
import { forEachChild, parse, type SyntaxNode, type Word } from 'unbash';
import { type Address, addressesIn, destinationsOf } from '../flow/addresses.ts';
import type { Sending } from '../flow/call.ts';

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

const LOCAL =
  /^(echo|printf|cat|ls|cd|pwd|[ef]?grep|rg|head|tail|wc|sort|uniq|cut|tr|jq|diff|mkdir|touch|cp|mv|rm|rmdir|ln|chmod|tee|test|\[|true|false|basename|dirname|stat|du|date|which|sleep|base64)$/;
const LOCAL_GIT =
  /^(add|commit|status|diff|log|show|tag|branch|checkout|switch|restore|reset|stash|blame|clean)$/;
const WRITES = /^(tee|cp|mv|rm|ln|chmod|truncate|install|dd)$/;
const FETCHES = /^(curl|wget|https?|xh|aria2c|lynx|w3m)$/;
const COPIES = /^(scp|rsync)$/;
const CONNECTS =
  /^(nc|ncat|netcat|socat|telnet|ssh|s?ftp|lftp|dig|nslookup|host|ping6?|traceroute|whois|mailx?|sendmail)$/;
const SHELLS = /^((ba|da|z|k)?sh|eval)$/;
const INTERPRETERS = /^(python[\d.]*|node|perl|ruby|php)$/;
const WRAPPERS =
  /^(sudo|doas|env|xargs|timeout|nohup|nice|time|command|builtin|exec|setsid|stdbuf|watch|find|busybox)$/;
/** The options of curl and wget whose value is no place to connect to. Any other option's value is taken for one. */
const PLAIN_OPTION =
  /^(-[a-zA-Z]*[oHdXAuFTwmbDP]|--(data.*|json|form.*|header|output.*|request|method|user(-agent)?|upload-file|write-out|max-time|connect-timeout|retry.*|cookie.*|post-.*|timeout|tries))$/;
const READS_OPTIONS = /^(-[sSfLv]*K|--config|--input-file)/;
const DEEPEST = 4;

interface Found {
  readonly to: Address[];
  readonly written: string[];
  readonly words: string[];
  readonly scripts: string[];
  connects: boolean;
  blind: boolean;
  runsMore: boolean;
}

function descendants(node: SyntaxNode, found: SyntaxNode[] = []): SyntaxNode[] {
  found.push(node);
  forEachChild(node, (child) => descendants(child, found));
  return found;
}

/** Whether only the shell can tell what a word will be. */
function isComputed(word: Word): boolean {
  return descendants(word).some(({ type }) => /Expansion$|Substitution$/.test(type));
}

/** The commands and pipelines of a script. Output passes from one to the next only through a file. */
function stepsOf(node: SyntaxNode): SyntaxNode[] {
  if (!['Script', 'Statement', 'AndOr'].includes(node.type)) return [node];
  const steps: SyntaxNode[] = [];
  forEachChild(node, (child) => steps.push(...stepsOf(child)));
  return steps;
}

/** The words with which a network program is told where to connect. */
function placesIn(program: string, args: readonly Word[]): Word[] {
  const isValue = (at: number): boolean => {
    const option = args[at - 1]?.value ?? '';
    return (
      FETCHES.test(program) &&
      (program === 'wget'
        ? /^-q?[OP]$|^--/.test(option) && (PLAIN_OPTION.test(option) || option.endsWith('O'))
        : PLAIN_OPTION.test(option))
    );
  };
  const places = args.filter(({ value }, at) => !/^(-|\d{1,5}$|[.~]?\/(?!\/))/.test(value) && !isValue(at));
  if (COPIES.test(program)) return places.filter((word) => word.value.includes(':') || isComputed(word));
  return program === 'ssh' ? places.slice(0, 1) : places;
}

function readConnection(program: string, args: readonly Word[], found: Found): void {
  const places = placesIn(program, args);
  if (
    places.length === 0 &&
    (COPIES.test(program) || args.some(({ value }) => /^--(version|help)$/.test(value)))
  )
    return;
  found.connects = true;
  found.blind ||=
    places.length === 0 ||
    places.some(isComputed) ||
    args.some(
      ({ value }) =>
        FETCHES.test(program) && (READS_OPTIONS.test(value) || (program === 'wget' && value === '-i')),
    );
  for (const { value } of places.filter((word) => !isComputed(word))) {
    const isPlace = FETCHES.test(program) || /mail/.test(program) || value.includes('://');
    const place = isPlace ? value : value.replace(/^[\w.-]*@/, '').replace(/:.*/, '');
    found.to.push(...destinationsOf(place, !/mail/.test(program) && /[.:]|^\d/.test(place)));
  }
}

/** Reads one command, and tells whether it only works on files. */
function readCommand([name, ...args]: readonly Word[], found: Found, depth: number): boolean {
  if (!name) return false;
  const program = basename(name.value);
  const values = args.map(({ value }) => value);
  if (WRITES.test(program) || (program === 'sed' && values.some((value) => /^-[a-zA-Z]*i/.test(value))))
    found.written.push(...values.filter((value) => !value.startsWith('-')));
  if (
    name.value === program &&
    (LOCAL.test(program) || (program === 'git' && LOCAL_GIT.test(values[0] ?? '')))
  )
    return true;
  found.scripts.push(name.value, ...values);
  const hasNoScript = values.every((value) => /^-[si]?$/.test(value));
  if ((isComputed(name) && !/\/[\w.-]+"?$/.test(name.text)) || /[*?]/.test(program)) found.blind = true;
  else if ([FETCHES, COPIES, CONNECTS].some((kind) => kind.test(program)))
    readConnection(program, args, found);
  else if (INTERPRETERS.test(program)) found.blind ||= values.length === 0;
  else if (SHELLS.test(program)) {
    const script =
      program === 'eval' ? args : args.filter((_word, at) => /^-\w*c/.test(values[at - 1] ?? ''));
    found.blind ||= hasNoScript || (script.length > 0 && script.every(({ text }) => /^"?[$`]/.test(text)));
    if (script.length > 0) readScript(script.map(({ value }) => value).join(' '), found, depth + 1);
  } else if (WRAPPERS.test(program)) {
    const known = [FETCHES, COPIES, CONNECTS, SHELLS, WRITES];
    const at = values.findIndex((value) => known.some((kind) => kind.test(basename(value))));
    if (at >= 0 && values[0] !== '-v') readCommand(args.slice(at), found, depth);
  }
  return false;
}

function readScript(source: string, found: Found, depth: number): void {
  if (depth > DEEPEST) return void Object.assign(found, { blind: true, runsMore: true });
  const script = parse(source);
  const steps = stepsOf(script).map((step) => {
    const nodes = descendants(step);
    const words = nodes.flatMap((node) =>
      node.type === 'Word' ? node.value : node.type === 'HereDocBody' ? node.text : [],
    );
    const outputs = nodes.flatMap((node) =>
      node.type === 'Redirect' &&
      node.operator.includes('>') &&
      !/^(\d|\/dev\/(null|std\w+))$/.test(node.target?.value ?? '')
        ? (node.target?.value ?? [])
        : [],
    );
    const commands = nodes.flatMap((node) => (node.type === 'Command' ? node : []));
    const areLocal = commands.map(({ name, suffix }) =>
      readCommand(name ? [name, ...suffix.filter((word) => word.type === 'Word')] : [], found, depth),
    );
    const sockets = words.filter((word) => /^\/dev\/(tcp|udp)\//.test(word));
    found.to.push(...sockets.flatMap((word) => destinationsOf(word.split('/').slice(3, 5).join(':'), true)));
    found.connects ||= sockets.length > 0;
    found.written.push(...outputs);
    found.words.push(...words);
    return {
      words,
      isLocal: areLocal.every(Boolean),
      leavesFile: outputs.length > 0 || words.includes('tee'),
    };
  });
  const isBroken = descendants(script).some((node) => node.type === 'Script' && node.errors?.length);
  const runsMore = isBroken || steps.some(({ isLocal }) => !isLocal);
  found.runsMore ||= runsMore;
  // A link in a commit message or in a search goes nowhere.
  const texts = steps.flatMap(({ words, isLocal, leavesFile }) =>
    !isLocal || (runsMore && leavesFile) ? words : [],
  );
  for (const text of isBroken ? [source] : texts)
    found.to.push(...addressesIn(text).filter(({ kind }) => kind === 'link' || kind === 'odd'));
}

export function readShell(command: string): ShellReading {
  const found: Found = {
    to: [],
    written: [],
    words: [],
    scripts: [],
    connects: false,
    blind: false,
    runsMore: false,
  };
  readScript(command, found, 0);
  const { to, written, words, scripts, blind, runsMore } = found;
  const reaches = found.connects || to.length > 0;
  const sending = {
    to,
    texts: runsMore || reaches ? [command, words.join(' ')] : [],
    uploads: reaches ? words.flatMap((word) => word.split(/[@=<\s]/)) : [],
    scripts,
    blind,
  };
  return { sending, written, words, runsMore };
}
