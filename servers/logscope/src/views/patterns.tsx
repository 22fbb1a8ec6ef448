/** @jsxImportSource hono/jsx/dom */
import { callTool, formatCount, Text } from '@askfirst/core/view';
import { type FC, useRef, useState } from 'hono/jsx/dom';
import type { Filter } from '../query/filter.ts';
import type { Summary } from '../tools/summarize-logs.ts';
import { Caveats } from './coverage.tsx';
import { COLOURS } from './levels.ts';
import { filterOf } from './scope.tsx';

const EXAMPLES = 3;

type Pattern = Summary['patterns'][number];

/** A level, with its colour. */
export const LevelName: FC<{ level: keyof typeof COLOURS }> = ({ level }) => (
  <span>
    <span class="swatch" style={`background:${COLOURS[level]}`} />
    {level === 'none' ? 'no level' : level}
  </span>
);

/** A pattern, which opens into its example, and then into its first few entries. */
const Row: FC<{ pattern: Pattern; filter: Filter }> = ({ pattern, filter }) => {
  const { id, template, count, level, first, last, example, app, change, baseline_count } = pattern;
  const [more, setMore] = useState<{ texts: string[]; problem?: string }>();
  async function loadMore(): Promise<void> {
    // The period may have been given as "15m", which has moved on since.
    const period = first && last ? { date: undefined, since: first, until: last } : {};
    const request = { ...filter, ...period, pattern: id, limit: EXAMPLES };
    setMore(
      await callTool<{ hits: { text: string }[] }>('search_log', request).then(
        ({ hits }) => ({
          texts: hits.map(({ text }) => text),
          ...(hits.length === 0 && { problem: 'Its entries are no longer there.' }),
        }),
        ({ message }: Error) => ({ texts: [], problem: message }),
      ),
    );
  }
  return (
    <tr>
      <td>{count.toLocaleString('en')}</td>
      <td>
        <LevelName level={level ?? 'none'} />
      </td>
      <td>
        <details onToggle={() => count > 1 && !more && loadMore()}>
          <summary>
            {change && <strong class="change">{`${change}, was ${baseline_count ?? 0}`}</strong>}
            <code>
              <Text of={template} />
            </code>
          </summary>
          <p class="faint">
            <Text
              of={[app, first === last ? first : `${first} to ${last}`, `pattern ${id}`]
                .filter(Boolean)
                .join(' · ')}
            />
          </p>
          {(more?.texts.length ? more.texts : [example]).map((text) => (
            <pre>
              <Text of={text} lines />
            </pre>
          ))}
          {more?.problem && (
            <p role="alert">
              <Text of={`No more examples: ${more.problem}`} lines />
            </p>
          )}
        </details>
      </td>
    </tr>
  );
};

/** A summary's patterns as a table. `args` are those of the call that gave it. */
export const Patterns: FC<{ summary: Summary; args: Filter }> = ({ summary, args }) => {
  const [pages, setPages] = useState([summary]);
  const [problem, setProblem] = useState('');
  const latest = pages.at(-1) ?? summary;
  const patterns = pages.flatMap((page) => page.patterns);
  const table = useRef<HTMLTableElement>(null);
  const nextPage = (): Promise<void> =>
    callTool<Summary>('summarize_logs', { ...args, explain: false, cursor: latest.next_cursor }).then(
      (page) => {
        // The button may be about to go, and the new rows come after this one.
        table.current?.querySelector<HTMLElement>('tr:last-child summary')?.focus();
        setProblem('');
        setPages([...pages, page]);
      },
      ({ message }: Error) => setProblem(message),
    );
  return (
    <div>
      <p role="status">
        {`${formatCount(summary.total, 'entry', 'entries')} in ${formatCount(summary.pattern_count, 'pattern')}.`}
      </p>
      {summary.onset && <p>{`The trouble began at ${summary.onset}. Leads:`}</p>}
      {summary.leads && (
        <ol>
          {summary.leads.map(({ text, app, file, line }) => (
            <li class="text">
              <Text of={text} />{' '}
              <span class="faint">
                <Text of={file ? `${app}/${file}:${line}` : (app ?? '')} />
              </span>
            </li>
          ))}
        </ol>
      )}
      {summary.explanation && (
        <p class="text">
          <Text of={summary.explanation} lines />
        </p>
      )}
      {patterns.length > 0 && (
        <table class="patterns" ref={table}>
          <thead>
            <tr>
              <th>Count</th>
              <th>Level</th>
              <th>Pattern</th>
            </tr>
          </thead>
          <tbody>
            {patterns.map((pattern) => (
              <Row key={pattern.id} pattern={pattern} filter={filterOf(args)} />
            ))}
          </tbody>
        </table>
      )}
      {latest.next_cursor && (
        <p>
          <button type="button" onClick={nextPage}>
            Show more patterns
          </button>
        </p>
      )}
      {problem && (
        <p role="alert">
          <Text of={problem} lines />
        </p>
      )}
      <Caveats of={latest} />
    </div>
  );
};
