import { basename } from 'node:path';
import { type Address, destinationsOf } from '../flow/addresses.ts';

/** A word of a command, without its quotes. */
export interface Arg {
  readonly value: string;
  /** Only the shell can tell what it will be. */
  readonly isComputed: boolean;
}

/** What one run of a program is seen to do. */
export interface Run {
  /** It only works on files. */
  readonly isLocal?: boolean;
  /** Its dotted words are packages, modules or code, such as `socket.io` and `logger.info`. */
  readonly takesCode?: boolean;
  /** It is there if the program sends something, also when that goes to a place of the program's own. */
  readonly to?: readonly Address[];
  readonly written?: readonly string[];
  /** Shell code that it runs. */
  readonly script?: string;
  /** Where it sends cannot be told. */
  readonly blind?: boolean;
  /** What it sends cannot be told. */
  readonly opaque?: boolean;
}

const oneOf = (names: string): RegExp => new RegExp(`^(${names.trim().split(/\s+/).join('|')})$`);

const LOCAL =
  oneOf(`echo printf cat ls cd pwd [ef]?grep rg head tail wc sort uniq cut tr jq diff mkdir touch cp mv rm
  rmdir ln chmod tee test \\[ true false basename dirname stat du date which sleep base64 sed awk find`);
/** With these arguments, such a program starts another. */
const STARTS_ANOTHER = new Map([
  ['rg', /^--(pre|hostname-bin)/],
  ['sort', /^--compress/],
  ['find', /^-(exec|ok)/],
  ['sed', /^(-\w*f|--file)|(^|[^a-zA-Z.-])[gip]*e[gip]*([\s;}]|$)/],
  ['awk', /^(-f|--file)|system|\||\/inet/],
]);
const LOCAL_GIT = oneOf(
  'add commit status diff log show tag branch checkout switch restore reset stash blame clean',
);
const BUILDS =
  oneOf(`npm npx pnpm yarn bunx? deno pip3? uvx? poetry pytest jest vitest tsc [gu]u?[nv]icorn cargo go
  make mvnw? gradlew? dotnet sqlite3 tar unzip`);
const INTERPRETERS = oneOf('python[\\d.]* node perl ruby php');
const SHELLS = oneOf('(ba|da|z|k)?sh eval source \\.');
const WRAPPERS = oneOf(
  'sudo doas env xargs timeout nohup nice time command builtin exec setsid stdbuf watch find busybox',
);
const WRITES = oneOf('tee cp mv rm ln chmod truncate install dd');
const FETCHES = oneOf('curl wget https? xh aria2c lynx w3m');
const COPIES = oneOf('scp rsync');
const CONNECTS = oneOf(
  'nc ncat netcat socat telnet ssh s?ftp lftp dig nslookup host ping6? traceroute whois mailx? sendmail',
);
/** These send files to a service that they know themselves. */
const PUBLISHES = oneOf('gh glab aws gsutil gcloud az rclone');
/** A program that any other may start, as in `uv run curl HOST` or `trap "curl HOST" EXIT`. */
const STARTED = /(?:^|[\s=])(?:curl|wget|nc|ncat)(?: -\S+){0,8} ([\w-]+(?:\.[\w-]+)+(?:[/:]\S*)?)(?!\S)/g;

/** The options of curl and wget whose value is no place to connect to. Any other option's value is taken for one. */
const PLAIN_OPTION =
  /^(-[a-zA-Z]*[HdXAuFTwmbDPer]|--(data.*|json|form.*|header|request|method|user(-agent)?|upload-file|write-out|max-.*|connect-timeout|retry.*|cookie.*|post-.*|timeout|tries|referer))$/;
const READS_OPTIONS = /^(-[sSfLv]*K|--config|--input-file)/;
const STDIN = /^(-|\/dev\/stdin|\/dev\/fd\/0)$/;

const valuesOf = (args: readonly Arg[]): string[] => args.map(({ value }) => value);
const operandsOf = (args: readonly Arg[]): Arg[] => args.filter(({ value }) => !/^-./.test(value));
/** The disks of macOS take `CURL` for `curl`. */
const programOf = ({ value }: Arg): string => basename(value).toLowerCase();

/** The host in `user@host:path`, or a link. */
function hostIn(value: string): Address[] {
  const place = value.includes('://') ? value : value.replace(/^[\w.-]*@/, '').replace(/:.*/s, '');
  return destinationsOf(place, /[.:]|^\d/.test(place));
}

function reaching(places: readonly Arg[], read: (value: string) => Address[]): Run {
  return {
    to: places.flatMap(({ value, isComputed }) => (isComputed ? [] : read(value))),
    blind: places.length === 0 || places.some(({ isComputed }) => isComputed),
  };
}

const isPlace = ({ value }: Arg): boolean => !/^(-|\d{1,5}$|[.~]?\/(?!\/))/.test(value);

function readFetch(program: string, given: readonly Arg[]): Run {
  const isWget = program === 'wget';
  const args = given.flatMap((arg) => {
    const [, option, value] = /^(--[\w-]+(?==)|-[xodFTXH])=?(.+)/s.exec(arg.value) ?? [];
    return option && value
      ? [
          { value: option, isComputed: false },
          { ...arg, value },
        ]
      : arg;
  });
  const after = (option: RegExp): Set<Arg> =>
    new Set(args.filter((_arg, at) => option.test(args[at - 1]?.value ?? '')));
  const outputs = after(isWget ? /^(-q?[OP]|--output.*)$/ : /^(-[a-zA-Z]*o|--output.*)$/);
  const plain = after(isWget ? new RegExp(`(?=--)${PLAIN_OPTION.source}`) : PLAIN_OPTION);
  const places = args.filter((arg) => isPlace(arg) && !outputs.has(arg) && !plain.has(arg));
  const { to = [], blind } = reaching(places, (value) => destinationsOf(value, /[.:]|^\d/.test(value)));
  return {
    to,
    blind: blind || valuesOf(args).some((value) => READS_OPTIONS.test(value) || (isWget && value === '-i')),
    opaque: [...plain].some(
      ({ value, isComputed }) => isComputed || /(^|[@<])(-|\/dev\/stdin|\/proc\/.*)$/.test(value),
    ),
    written: valuesOf([...outputs]),
  };
}

function readConnection(program: string, args: readonly Arg[]): Run {
  if (args.length === 1 && /^--(version|help)$/.test(args[0]?.value ?? '')) return {};
  if (FETCHES.test(program)) return readFetch(program, args);
  const places = args.filter(isPlace);
  if (/mail/.test(program)) return reaching(places, (value) => destinationsOf(value, false));
  if (!COPIES.test(program)) return reaching(program === 'ssh' ? places.slice(0, 1) : places, hostIn);
  const remote = places.filter(({ value, isComputed }) => isComputed || value.includes(':'));
  return remote.length > 0 ? reaching(remote, hostIn) : {};
}

function readGit(args: readonly Arg[]): Run {
  const at = args.findIndex(
    ({ value }, index) => !value.startsWith('-') && !/^-[Cc]$/.test(args[index - 1]?.value ?? ''),
  );
  const [verb, ...operands] = operandsOf(args.slice(at));
  const isSet = valuesOf(args.slice(0, at)).some((value) => /^(-c|--config-env|--exec-path)/.test(value));
  if (!verb || isSet) return {};
  if (LOCAL_GIT.test(verb.value)) return { isLocal: true };
  if (verb.value === 'config' && operands.length > 1 && !/^user\./.test(operands[0]?.value ?? ''))
    return { written: ['.git/config'] };
  const remotes = (
    verb.value === 'remote'
      ? operands.slice(2)
      : /^(push|pull|fetch|clone|ls-remote)$/.test(verb.value)
        ? operands.slice(0, 1)
        : []
  ).filter(({ value, isComputed }) => isComputed || /^[^/]+:/.test(value));
  // A path on the host counts too, as many owners can share one.
  const asLink = (value: string): Address[] =>
    destinationsOf(value.includes('://') ? value : value.replace(/^[\w.-]*@/, '').replace(/:\/?/, '/'), true);
  return remotes.length > 0 ? reaching(remotes, asLink) : { takesCode: true };
}

/** `input` is the text of a here-document. A script that comes through a pipe cannot be read. */
function readShellProgram(program: string, args: readonly Arg[], input: string | undefined): Run {
  const values = valuesOf(args);
  const code = program === 'eval' ? args : args.filter((_arg, at) => /^-[a-z]*c/.test(values[at - 1] ?? ''));
  if (code.length > 0)
    return {
      script: valuesOf(code).join(' '),
      blind: valuesOf(code).every((value) => /^([$`]|\{\}$)/.test(value)),
    };
  const [file] = valuesOf(operandsOf(args));
  if (file !== undefined && !STDIN.test(file) && !values.includes('-s'))
    return { blind: file.startsWith('<(') };
  return input === undefined ? { blind: !values.includes('--version') } : { script: input };
}

function writtenBy(program: string, args: readonly Arg[]): string[] {
  const isInPlace =
    /^(sed|perl)$/.test(program) && valuesOf(args).some((value) => /^(-[a-zA-Z]*i|--in-place)/.test(value));
  return WRITES.test(program) || isInPlace ? valuesOf(operandsOf(args)) : [];
}

function readProgram([name, ...args]: readonly Arg[], input: string | undefined): Run {
  if (!name) return {};
  const program = programOf(name);
  const values = valuesOf(args);
  const isOnPath = !name.value.includes('/');
  if (isOnPath && LOCAL.test(program) && !values.some((value) => STARTS_ANOTHER.get(program)?.test(value)))
    return { isLocal: true };
  if ((name.isComputed && !/\/[\w.-]+$/.test(name.value)) || /[*?]/.test(program)) return { blind: true };
  if (isOnPath && program === 'git') return readGit(args);
  if ([FETCHES, COPIES, CONNECTS].some((kind) => kind.test(program))) return readConnection(program, args);
  if (PUBLISHES.test(program)) return { to: [], takesCode: program === 'gh' };
  if (SHELLS.test(program)) return readShellProgram(program, args, input);
  if (INTERPRETERS.test(program))
    return { takesCode: true, blind: input === undefined && STDIN.test(values[0] ?? '-') };
  return { takesCode: BUILDS.test(program) };
}

const KNOWN = [LOCAL, /^git$/, BUILDS, INTERPRETERS, SHELLS, WRITES, FETCHES, COPIES, CONNECTS, PUBLISHES];

/** The command that `sudo`, `xargs`, `find -exec` and their like start, if it is a known one. */
function wrappedIn(words: readonly Arg[]): readonly Arg[] | undefined {
  const [name, first] = words;
  if (!name || !WRAPPERS.test(programOf(name)) || (name.value === 'command' && first?.value === '-v'))
    return undefined;
  const from = name.value === 'find' ? words.findIndex(({ value }) => /^-(exec|ok)/.test(value)) : 0;
  const at = words.findIndex(
    (word, index) => from >= 0 && index > from && KNOWN.some((kind) => kind.test(programOf(word))),
  );
  return at < 0 ? undefined : words.slice(at);
}

/** What the words of one command say of it. */
export function readRun(words: readonly Arg[], input?: string): Run {
  const wrapped = wrappedIn(words);
  const [name, ...args] = wrapped ?? words;
  const run = { ...readProgram(wrapped ?? words, input) };
  const written = [...(run.written ?? []), ...(name ? writtenBy(programOf(name), args) : [])];
  if (run.isLocal && !wrapped) return { ...run, written };
  const started = run.to ? [] : Array.from(valuesOf(words.slice(1)).join(' ').matchAll(STARTED));
  return {
    ...run,
    // What passes for a wrapper's command may be the value of an option.
    ...(run.isLocal && { isLocal: false, takesCode: true }),
    ...(started.length > 0 && { to: started.flatMap(([, place = '']) => destinationsOf(place, true)) }),
    written,
  };
}
