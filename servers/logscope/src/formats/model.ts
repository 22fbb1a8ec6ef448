import type { Level } from './levels.ts';
import type { Calendar, Spelling } from './stamps.ts';

/** An entry's named values. */
export type Fields = Record<string, unknown>;

/** The units of a format's bare numbers, such as `{ duration: 's' }`. */
export type Units = Readonly<Record<string, string>>;

/** What the start of an entry says. */
export interface Head {
  readonly format: 'json' | 'logfmt' | 'access' | 'text';
  readonly time: number | undefined;
  /** The other instant that the time may stand for, in an hour that the clocks show twice. */
  readonly later?: number | undefined;
  readonly level: Level | undefined;
  readonly message: string;
  /** For text, fields are read only when they are asked for. */
  readonly fields: Fields | undefined;
  readonly units?: Units | undefined;
  /** The request that failed, where the entry's own level does not say so: words, a method, a path and a status. */
  readonly failure?: string | undefined;
  /** Where the time ends in a line of text whose header no layout describes. */
  readonly stampEnd?: number | undefined;
}

/** A program's way to write a line of text. */
export interface TextLayout {
  readonly name: string;
  /** The groups `time`, `level` and `message` are those parts. Every other named group is a field. */
  readonly pattern: RegExp;
  /** Its own words for levels. The empty word gives the level of a line that has none. */
  readonly levels?: Readonly<Record<string, Level>>;
  /** Its name in syslog, by which its lines are found among those of other programs. */
  readonly program?: string;
  /** Lines that have a header, but belong to the entry before. */
  readonly continues?: RegExp;
  /** Its values may have spaces around them. */
  readonly padded?: boolean;
  /** The message is on the line below the header. */
  readonly messageBelow?: boolean;
  readonly units?: Units;
}

/** The formats that wrap another program's lines. */
export type Envelope = 'docker' | 'cri' | 'journal' | 'compose';

/** A program's line, or a part of one, out of its envelope. */
export interface Payload {
  readonly text: string;
  /** The line with its prefix, where a person would search for that too. */
  readonly prefixed?: string;
  /** Lines of different streams interleave, and are joined only within their own. */
  readonly stream: string;
  /** The line goes on in the stream's next payload. */
  readonly partial: boolean;
  readonly time: number | undefined;
  readonly level?: Level | undefined;
  readonly fields: Fields;
}

/** The columns of a table. */
export interface Columns {
  readonly separator: string;
  /** Absent where the file names its own. */
  readonly names?: readonly string[];
  /** The line that names them, which may come below a title and may be repeated. */
  readonly header?: string;
}

/** How a file is cut into records, where a line alone does not show whether it starts one. */
export type Framing =
  | { readonly kind: 'json' }
  | { readonly kind: 'paragraphs'; readonly name: string }
  | ({ readonly kind: 'table' } & Columns);

/** How one file is written, as learned from its first lines. */
export interface Dialect extends Calendar {
  readonly format: string;
  /** What a container runtime or the journal wrapped each line in. */
  readonly envelope: Envelope | undefined;
  readonly framing: Framing | undefined;
  readonly layout: TextLayout | undefined;
  /** The file's own way to write a time, which is looked for beyond the start of a line too. */
  readonly spelling: Spelling | undefined;
  /** The key under which its records have their time. */
  readonly timeKey: string | undefined;
  /** The key under which its records name the zone of their time. */
  readonly zoneKey: string | undefined;
  /** Entries start with a time, so a line without one belongs to the entry before. */
  readonly stamped: boolean;
  /** Most lines have a level, so one in lower case or after a few words is believed. */
  readonly levelled: boolean;
  /** A host and a program follow the time. */
  readonly syslog: boolean;
  /** Its requests start with a virtual host. */
  readonly vhosts: boolean;
  /** A record's level and message are on the line below its time. */
  readonly levelBelow: boolean;
  /** Every line is indented, so indenting means nothing. */
  readonly indented: boolean;
  /** A line that starts with `#` is a comment. */
  readonly comments: boolean;
  /** Its dates could be day first or month first, and were read month first. */
  readonly ambiguous: boolean;
  readonly firstTime: number | undefined;
  /** Its first lines, out of their envelopes. */
  readonly sample: readonly string[];
}

/** One event: a line, with the stack trace or other lines that belong to it. */
export interface LogEntry {
  readonly line: number;
  /** Its place among the records that start on the same line, from 0. */
  readonly ordinal?: number;
  text: string;
  /** Set where the text is known to have no line break, which spares looking for one. */
  readonly oneLine?: boolean;
  readonly head: Head;
  /** An entry with no time of its own has that of the last one before it. */
  readonly time: number | undefined;
  readonly level: Level | undefined;
  readonly dialect: Dialect;
  /** Out of an envelope: its first payload, the file's line for each line of the text, and the text without prefixes. */
  readonly wrapped?: { readonly payload: Payload; readonly lines: number[]; body?: string | undefined };
}

/** Where an entry is: its app, and the name of its file or, in a cluster, its index and id. */
export interface Origin {
  readonly app: string;
  readonly name: string;
}

/** Whole lines of a log. The bytes last until the next block is asked for. */
export interface Lines {
  readonly bytes: Buffer;
  readonly dialect: Dialect;
  readonly firstLine: number;
  /** The last time written before them. */
  readonly timeBefore: number | undefined;
}

/** Turns a file's blocks into entries, where an entry can reach from one block into the next. */
export interface Splitter {
  add(block: Lines): void;
  /** Gives up the entries that were still waiting for more. */
  end(dialect: Dialect): void;
}

/** Takes entries in the order of their file. */
export type Visit = (entry: LogEntry) => void;
