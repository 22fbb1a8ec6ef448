/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import { printable, printableLines } from '../../text/printable.ts';
import { formatBytes, formatCount } from '../../text/quantities.ts';

const RIGHT_TO_LEFT =
  '\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}';
/** Right-to-left words with single spaces between them. Digits and punctuation stay outside, in their order. */
const RUN = new RegExp(`([${RIGHT_TO_LEFT}](?:[\\p{M}\\u200c\\u200d]| ?[${RIGHT_TO_LEFT}])*)`, 'u');

/** Users' text. What is invisible is spelled out, and right-to-left names cannot swap places with their neighbours. */
export const Text: FC<{ of: string; lines?: boolean }> = ({ of, lines }) => {
  const text = lines ? printableLines(of) : printable(of);
  return <>{text.split(RUN).map((part, place) => (place % 2 === 1 ? <bdi>{part}</bdi> : part))}</>;
};

const DIFF_LINES: Readonly<Record<string, string>> = { '+': 'added', '-': 'removed', '@': 'hunk' };

/** A unified diff. The signs stay, so that it reads without its colours too. */
export const Diff: FC<{ of: string }> = ({ of }) => (
  <pre class="diff">
    {of
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => (
        <span class={DIFF_LINES[line.charAt(0)]}>
          <Text of={line} lines />
          {'\n'}
        </span>
      ))}
  </pre>
);

const BRIEF_LINES = 200;
const BRIEF_LENGTH = 10_000;

/** Asks for a long text to be cut short. `whole` is the page that has all of it, if there is one. */
export interface Cut {
  readonly whole: string | undefined;
}

/** A text that may be long. Where it is cut, the page says so. */
export const Long: FC<{ of: string; as: FC<{ of: string }>; cut: Cut | undefined }> = ({
  of,
  as: View,
  cut,
}) => {
  const start = cut ? of.slice(0, BRIEF_LENGTH).split('\n', BRIEF_LINES).join('\n') : of;
  if (start.length >= of.trimEnd().length) return <View of={start} />;
  const lines = formatCount(of.replace(/\n$/, '').split('\n').length, 'line');
  return (
    <>
      <View of={start.toWellFormed()} />
      <p class="warning">
        This is cut short. In all it has {lines}, of {formatBytes(Buffer.byteLength(of))}.{' '}
        {cut?.whole && <a href={cut.whole}>See it in its plan</a>}
      </p>
    </>
  );
};

/** A moment, in UTC. */
export const Time: FC<{ at: number | string }> = ({ at }) => {
  const iso = new Date(at).toISOString();
  return <time datetime={iso}>{`${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC`}</time>;
};
