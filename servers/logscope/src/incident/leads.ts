import { printable } from '@askfirst/core';
import { HOUR, iso } from '../formats/zone.ts';
import type { PatternTable } from '../patterns/table.ts';
import { Excerpts } from '../show/excerpt.ts';
import { redact, redactField } from '../show/redact.ts';
import type { Settings } from '../sources/source.ts';
import { type Contrast, findContrasts } from './contrast.ts';
import { type RareEvent, rareEvents } from './events.ts';
import { LEAD_KINDS } from './lead-kinds.ts';
import { type Covered, findOnset, type Onset, type Rise, SAME_INCIDENT_MS } from './onset.ts';
import { type Series, seriesOf } from './series.ts';
import { findSlowdowns, type Slowdown } from './slowdowns.ts';

const WIDTH = { text: 140, value: 60 };
const MOST = { differences: 4, values: 3 };
/** An event that scores less is close to nothing, or the same as last time. */
const LIKELY = 0.15;

/** Something that may be an incident's cause, or point to it. */
export interface Lead {
  kind: (typeof LEAD_KINDS)[number];
  /** The whole lead in a sentence. */
  text: string;
  app?: string;
  pattern?: string | undefined;
  time?: string | null;
  file?: string;
  line?: number;
}

/** Puts what was found into words that are fit to show. */
class Wording {
  readonly #settings: Settings;
  readonly #table: PatternTable;
  readonly #onset: Onset;
  readonly #excerpts: Excerpts;

  constructor(settings: Settings, table: PatternTable, onset: Onset) {
    this.#settings = settings;
    this.#table = table;
    this.#onset = onset;
    this.#excerpts = new Excerpts({ ...settings, redact: false });
  }

  event({ series, sighting, lastTime, differences }: RareEvent): Lead {
    const { app, file, line, time, message } = sighting;
    const named = differences
      .filter(({ strength }, rank) => strength > 0.1 || rank === 0)
      .slice(0, MOST.differences);
    const changes = named.map(
      ({ name, was, now }) =>
        `${this.#clip(name, WIDTH.value)} ${this.#value(name, was)} → ${this.#value(name, now)}`,
    );
    const more = differences.length > named.length ? `, and ${differences.length - named.length} more` : '';
    const against =
      lastTime === undefined
        ? 'not seen earlier'
        : `against ${span(time - lastTime)} earlier: ${changes.length > 0 ? changes.join(', ') + more : 'the same'}`;
    return {
      kind: 'event',
      text: `${this.#when(time)}: ${this.#clip(message, WIDTH.text)} (${against})`,
      ...this.#source(series, app),
      time: iso(time),
      file: printable(file),
      line,
    };
  }

  contrasts(kind: 'failing' | 'rose', found: readonly Contrast[]): Lead[] {
    const parts = found.slice(0, MOST.values).map(({ app, field, value, share, elsewhere }) => {
      const named = field.startsWith('header ')
        ? this.#value('', value)
        : `${this.#clip(field, WIDTH.value)}=${this.#value(field, value)}`;
      return `${named} in ${printable(app)}, ${percent(share)} against ${percent(elsewhere)}`;
    });
    const opening =
      kind === 'failing'
        ? 'Share of the failing entries against the rest'
        : 'Share of the entries since the onset against before';
    return parts.length > 0 ? [{ kind, text: `${opening}: ${parts.join('; ')}` }] : [];
  }

  first({ series, start }: Rise): Lead {
    const { pattern, sightings, change } = series;
    const template = this.#table.named(pattern.key)?.template.replace(/\s+/g, ' ');
    return {
      kind: 'first',
      text: `${this.#when(start)}, ${change === 'new' ? 'began' : 'surged'} (${pattern.counts[0]}× ${pattern.level ?? 'no level'}): ${template}`,
      ...this.#source(series, sightings.find(({ time }) => time >= start)?.app ?? pattern.example.app),
      time: iso(start),
    };
  }

  slower({ series, app, subject, was, now, unit, isNew, others }: Slowdown): Lead {
    const what = this.#clip(subject ?? this.#table.named(series.pattern.key)?.template ?? '', WIDTH.text);
    const [before, after] = [was, now].map((number) => `${Number(number.toPrecision(3))}${unit ?? ''}`);
    const median = isNew
      ? `New, with a median of ${after} where ${before} was usual`
      : `Median ${before} → ${after}`;
    return {
      kind: 'slower',
      text: `${median}: ${what}${others > 0 ? ` (and ${others} more got slower)` : ''}`,
      ...this.#source(series, app),
    };
  }

  #source({ pattern }: Series, app: string): Pick<Lead, 'app' | 'pattern'> {
    return { app: printable(app), pattern: this.#table.named(pattern.key)?.id };
  }

  #when(time: number): string {
    const ahead = this.#onset.time - time;
    return Math.abs(ahead) < 1000
      ? 'At the onset'
      : `${span(Math.abs(ahead))} ${ahead > 0 ? 'before' : 'after'}`;
  }

  #clip(text: string, width: number): string {
    const masked = (this.#settings.redact ? redact(text) : text).replace(/\s+/g, ' ');
    return this.#excerpts.line(masked.length > width ? `${masked.slice(0, width)}…` : masked, width);
  }

  #value(name: string, value: string | null): string {
    if (value === null) return '(none)';
    return this.#clip(this.#settings.redact ? redactField(name, value) : value, WIDTH.value);
  }
}

const percent = (share: number): string => `${Math.round(share * 100)}%`;

function span(ms: number): string {
  if (ms < 120_000) return `${Math.round(ms / 1000)} s`;
  return ms < 2 * HOUR ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / HOUR)} h`;
}

/**
 * The patterns that rose first: the earliest error, then those that came closest before the onset. Failed requests
 * come last, since they say that something broke and not what.
 */
function firstRises({ time, loud, trouble, rises }: Onset): Rise[] {
  const early = rises.filter(({ start }) => start >= time - SAME_INCIDENT_MS && start <= loud.start + 1000);
  const worded = early.filter(({ series }) => !series.pattern.example.gist.request);
  const earliest = worded.find((rise) => trouble.includes(rise) && rise.start >= time - 60_000);
  const others = worded.toSorted((a, b) => Math.abs(a.start - time) - Math.abs(b.start - time));
  return [...new Set([...(earliest ? [earliest] : []), ...others, loud])].slice(0, 3);
}

/**
 * When an incident began, and what may have caused it. The best of each kind of lead come before the second best of
 * any, since nothing tells which kind of cause this one has. `undefined` if nothing got worse.
 */
export function findLeads(
  table: PatternTable,
  covered: Covered,
  scale: number,
  settings: Settings,
): { onset: number; leads: Lead[] } | undefined {
  const all = table.finish().map((pattern) => seriesOf(pattern, scale, settings.redact));
  const onset = findOnset(all, covered);
  if (!onset) return undefined;
  const wording = new Wording(settings, table, onset);
  const events = rareEvents(all, onset).slice(0, 4);
  const likely = events.filter(({ score }) => score >= LIKELY).map((event) => wording.event(event));
  const { failing, rose } = findContrasts(all, onset);
  const slower = findSlowdowns(all, onset)
    .slice(0, 2)
    .map((one) => wording.slower(one));
  const first = firstRises(onset)
    .filter((rise) => !events.some(({ series, score }) => series === rise.series && score >= LIKELY))
    .map((rise) => wording.first(rise));
  const kinds = [
    likely,
    wording.contrasts('failing', failing),
    wording.contrasts('rose', rose),
    first,
    slower,
  ];
  const [best, second, third] = [0, 1, 2].map((rank) => kinds.flatMap((leads) => leads[rank] ?? [])) as [
    Lead[],
    Lead[],
    Lead[],
  ];
  const unlikely = events
    .filter(({ score }) => score < LIKELY)
    .slice(0, likely.length > 0 ? 0 : 1)
    .map((event) => wording.event(event));
  const leads = [...best, ...second, ...third, ...unlikely];
  // Within the first five, the events come first.
  const top = leads.slice(0, 5).sort((a, b) => LEAD_KINDS.indexOf(a.kind) - LEAD_KINDS.indexOf(b.kind));
  return { onset: onset.time, leads: [...top, ...leads.slice(5, 7)] };
}
