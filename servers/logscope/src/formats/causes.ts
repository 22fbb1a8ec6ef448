import { firstLineOf } from '../bytes/text.ts';
import { bodyOf } from './body.ts';
import { fieldsOf } from './fields.ts';
import { isRecord, KeyList, lookUp } from './keys.ts';
import { severity } from './levels.ts';
import type { Fields, LogEntry } from './model.ts';

/** The exception at the root of an entry. */
export interface Cause {
  /** Such as `TypeError`. Empty where a logger gives only a message. */
  readonly type: string;
  readonly message: string;
}

const FRAME = /\n[ \t]+(?:at |File ")/;
const NAME = String.raw`[A-Za-z_$][\w$.\\:]{0,200}?`;
/** What syslog puts before each line of a stack that it relays. */
const RELAY = String.raw`(?:[^\]\n]{1,120}\]: )?`;
/** The ways in which Java, Node, pino, .NET and PHP introduce a deeper cause. */
const DEEPER = new RegExp(
  String.raw`^${RELAY}(?:[Cc]aused by: |Next (?=[\w\\]+: ))(.+)|^ *(?:\[cause\]: |---> )(.+)`,
  'gm',
);
/** The line that ends a Python traceback. In an exception group, each line starts with a bar. */
const RAISED = /\n +\| {3}.*\n +\| (\S.*)|\n[ \t].*\n(\S.*)/;
/** An error as a field of a line of text, as Go's loggers write it. */
const ERROR_FIELD = /\s(?:err|error)=(?:"(?:[^"\\]|\\.)*"|\S+)|\s\{(?:".*)?"(?:err|error|exception)": ?.*/;
/** What a single line of text has if it has a cause. */
const MAY_HAVE_CAUSE = /err|"exception"|\[object\] \(/;
/** How far into a message such a field is looked for. */
const REACH = 4000;
/** Ruby puts an exception's type after its message, and Rails before. */
const RUBY =
  /^\S+:\d+:in [`'][^']*': (?<message>.*) \((?<type>[A-Z][\w:]*)\)$|^(?:\[\S+\] )?(?<type>[A-Z][\w:]*) \((?<message>.*)\):$/m;
/** Laravel lists an exception and those before it. */
const LISTED = /\[object\] \(([\w\\]{1,200})\(code: \w+\): (.{0,500}?) at \S+:\d+\)/g;
const EXCEPTION = new RegExp(
  String.raw`^${RELAY} *(?:Unhandled [eE]xception[.:] |Uncaught )?((?:[\w$]{1,80}[.\\]){0,16}[\w$]{0,80}(?:Exception|Error|Throwable)\b(?: \[\w+\]| \(\w+\))?(?::.*|$))|^((?:[a-z_]\w{0,80}\.){1,16}[A-Z][\w$]{0,80}(?::.*|$))|^(\S.*)\n[ \t]+at `,
  'm',
);
const TYPED = new RegExp(String.raw`^(${NAME})(?: \[(\w+)\]| \(\w+\))?(?::\s+(.*)|:?\s*$)`);
const ERRORS = new KeyList(
  `err error exception exc_info exc_text exc Exception @x thrown throwable context.exception stack_trace stackTrace
  stacktrace stack error.stack_trace error.stack exception.stacktrace attributes.exception.stacktrace
  jsonPayload.err jsonPayload.error jsonPayload.stack_trace fields.error meta.error metadata.error context.error message.stackTrace record.exception attr.error errorMessage`.split(
    /\s+/,
  ),
);
/** Loggers that spell an exception as flat keys, under these prefixes. */
const FLAT = new KeyList([
  'error.message',
  'exception.message',
  'attributes.exception.message',
  'error.type',
  'exception.type',
]);
const DEEPEST = 10;

/** Whether an entry below warn holds a stack trace, which a crash may have printed with no header of its own. */
export function hidesStack({ level, text, oneLine }: LogEntry): boolean {
  return (
    !oneLine &&
    level !== undefined &&
    text.includes('\n') &&
    severity(level) <= severity('info') &&
    FRAME.test(text)
  );
}

function causeOnLine(line: string): Cause {
  // .NET can write the whole chain on one line, and its frames too.
  const root = line.split(' ---> ').at(-1) ?? line;
  const text = root
    .trim()
    .slice(0, 1000)
    .replace(/ \{$| {3,}at .*/, '');
  const [, type, code, message = ''] = TYPED.exec(text) ?? [];
  return type && /[A-Z]/.test(type)
    ? { type, message: code ? `${code} ${message}`.trim() : message }
    : { type: '', message: text };
}

function lastMatch(text: string, pattern: RegExp): RegExpExecArray | undefined {
  let last: RegExpExecArray | undefined;
  for (const found of text.matchAll(pattern)) last = found;
  return last;
}

/** The root of a stack trace: a traceback's last exception, the last cause, or else the exception at its top. */
function causeInStack(text: string, from: number): Cause | undefined {
  const traceback = text.lastIndexOf('Traceback (most recent call last)');
  const raised = traceback < 0 ? undefined : RAISED.exec(text.slice(traceback))?.slice(1).find(Boolean);
  if (raised) return causeOnLine(raised);
  const listed = text.includes('[object] (') ? lastMatch(text, LISTED) : undefined;
  if (listed) return { type: (listed[1] ?? '').replaceAll('\\\\', '\\'), message: listed[2] ?? '' };
  const rest = text.slice(from);
  const ruby = RUBY.exec(rest.slice(0, REACH))?.groups;
  if (ruby) return { type: ruby.type ?? '', message: ruby.message ?? '' };
  const deeper = lastMatch(rest, DEEPER);
  const line = deeper
    ? (deeper[1] ?? deeper[2])
    : EXCEPTION.exec(rest.slice(0, 1 << 16))
        ?.slice(1)
        .find(Boolean);
  return line ? causeOnLine(line) : undefined;
}

const textOf = (...values: unknown[]): string =>
  (values.find((value) => typeof value === 'string' && value) as string | undefined) ?? '';

function causeInValue(value: unknown, depth = 0): Cause | undefined {
  if (typeof value === 'string') {
    if (/^(?:|null|nil|<nil>|none|false|-|0|NoneType: None)$/i.test(value.trim())) return undefined;
    const inStack = value.includes('\n') || value.includes('[object] (') ? causeInStack(value, 0) : undefined;
    return inStack ?? causeOnLine(firstLineOf(value.trimStart()));
  }
  if (!isRecord(value) || depth > DEEPEST) return undefined;
  if (Array.isArray(value))
    return value.every((line) => typeof line === 'string')
      ? causeInValue(value.join('\n'))
      : causeInValue(value[0], depth + 1);
  const inner =
    value.cause ??
    value.previous ??
    value.InnerException ??
    value.innerException ??
    value.aggregateErrors ??
    lookUp(value, 'causedBy.exception');
  const deeper = inner ? causeInValue(inner, depth + 1) : undefined;
  if (deeper) return deeper;
  const stack = textOf(value.stack, value.stack_trace, value.stacktrace, value.stackTrace, value.StackTrace);
  const type = textOf(
    value.type,
    value.name,
    value.class,
    value.kind,
    value.Type,
    value.ClassName,
    value.className,
    value.exceptionType,
    value.errorType,
    value.exc_type,
  );
  const said = textOf(
    value.message,
    value.msg,
    value.Message,
    value.exc_value,
    value.value,
    value.errmsg,
    value.errorMessage,
  );
  if (stack && (!(type || said) || lastMatch(stack, DEEPER))) return causeInValue(stack);
  const code = textOf(value.code);
  const message =
    (said.includes(code) ? said : `${code} ${said}`).trim().split('\n', 1)[0]?.slice(0, 1000) ?? '';
  return type || message ? { type, message } : undefined;
}

function causeInFields(fields: Fields): Cause | undefined {
  if (!FLAT.mayBeIn(fields) && !ERRORS.mayBeIn(fields)) return undefined;
  const flat = FLAT.find(fields, (_value, name) => {
    const prefix = name.slice(0, name.lastIndexOf('.'));
    if (lookUp(fields, prefix) !== undefined) return undefined;
    const parts = ['type', 'message', 'stack_trace', 'stacktrace', 'stack'].map((part) => [
      part,
      lookUp(fields, `${prefix}.${part}`),
    ]);
    return causeInValue(Object.fromEntries(parts));
  });
  // Go's loggers keep the error beside a `stacktrace` that has only frames.
  return (
    flat ??
    ERRORS.find(fields, (value, name) =>
      /^stack/.test(name) && typeof value === 'string' ? causeInStack(value, 0) : causeInValue(value),
    )
  );
}

/** The cause in the stack trace under an entry's first line. */
function causeBelow(entry: LogEntry): Cause | undefined {
  const { fields, message } = entry.head;
  const inMessage = message.includes('\n');
  if (entry.oneLine && fields && !inMessage) return undefined;
  const text = inMessage ? message : bodyOf(entry);
  const second = text.indexOf('\n') + 1;
  // The further lines of a pretty-printed record are its members.
  if (text !== message && (entry.dialect.framing || (fields && text.trimEnd().endsWith('}'))))
    return undefined;
  return second > 0 || (!fields && text.includes('[object] (')) ? causeInStack(text, second) : undefined;
}

/** The cause of an entry: from its record's error, its stack trace, or the error on its line of text. */
export function causeOf(entry: LogEntry): Cause | undefined {
  const { fields, message, format } = entry.head;
  if (format === 'access') return undefined;
  if (entry.oneLine && !fields && !MAY_HAVE_CAUSE.test(message)) return undefined;
  const found = (fields && causeInFields(fields)) ?? causeBelow(entry);
  if (found || format !== 'text' || !(message.includes('err') || message.includes('"exception"')))
    return found;
  return ERROR_FIELD.test(message.slice(0, REACH)) ? causeInFields(fieldsOf(entry)) : undefined;
}

/** The first line of a message that has a cause, without the part that is the cause over again. */
export function withoutCause(message: string): string {
  return firstLineOf(message).slice(0, REACH).replace(ERROR_FIELD, '');
}
