import { clean } from '../bytes/text.ts';
import { parseHead } from './head.ts';
import { levelNamed, levelOfPriority } from './levels.ts';
import type { Dialect, Envelope, Fields, Head, Payload } from './model.ts';
import { parseObject } from './parse.ts';
import { momentOfValue } from './stamps.ts';

const CRI = /^(\d{4}-\S+) (stdout|stderr) ([PF])(?::\S*)?(?: |$)/;

/** What `docker compose logs` and `kubectl logs --prefix` put before a line, and the time that they can add. */
const PREFIX =
  /^(?:([A-Za-z][\w.-]{0,80}) +\||\[(pod\/[\w./-]{1,200})\])(?: |$)(?:(\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}Z) )?/;

/** The envelope that a line is in, if any. */
export function envelopeOf(line: string): Envelope | undefined {
  if (CRI.test(line)) return 'cri';
  const [prefix, service, pod] = PREFIX.exec(line) ?? [];
  // A service has a replica's number, or else shows itself by the record or time that follows.
  if (
    pod ||
    (service &&
      !levelNamed(service) &&
      (/[-_]\d+$/.test(service) ||
        /^(?:\{"|[{}] *$| +(?:"|[}\]],? *$)|\[?\d{4}[-/])/.test(line.slice(prefix?.length))))
  )
    return 'compose';
  const record = parseObject(line);
  if (typeof record?.log === 'string' && 'stream' in record) return 'docker';
  return record && '__REALTIME_TIMESTAMP' in record ? 'journal' : undefined;
}

/** What a record of the journal says. */
export function journalPayload(record: Fields, dialect: Dialect): Payload {
  const { MESSAGE: message, _SYSTEMD_UNIT: unit, SYSLOG_IDENTIFIER: program, _PID: pid } = record;
  return {
    // The journal gives a message that has control codes as an array of bytes.
    text: clean(Array.isArray(message) ? Buffer.from(message).toString() : String(message ?? '')),
    stream: String(pid),
    partial: false,
    time: momentOfValue(record.__REALTIME_TIMESTAMP, dialect)?.time,
    level: levelOfPriority(Number(record.PRIORITY ?? Number.NaN)),
    fields: { unit, program, pid, ...record },
  };
}

/** Opens a line's envelope. A line that is in none, such as one cut short, is passed on as it is. */
export function unwrap(line: string, dialect: Dialect): Payload {
  const prefix = dialect.envelope === 'compose' ? PREFIX.exec(line) : null;
  if (prefix) {
    const service = prefix[1] ?? prefix[2] ?? '';
    const time = momentOfValue(prefix[3], dialect)?.time;
    return {
      text: line.slice(prefix[0].length),
      prefixed: line,
      stream: service,
      partial: false,
      time,
      fields: { service },
    };
  }
  const cri = dialect.envelope === 'cri' ? CRI.exec(line) : null;
  if (cri) {
    const [header, time, stream = '', tag] = cri;
    return {
      text: line.slice(header.length),
      stream,
      partial: tag === 'P',
      time: momentOfValue(time, dialect)?.time,
      fields: { stream },
    };
  }
  const record = parseObject(line);
  if (typeof record?.log === 'string') {
    const { log, time, ...fields } = record;
    const text = clean(log.endsWith('\n') ? log.slice(0, log.endsWith('\r\n') ? -2 : -1) : log);
    return {
      text,
      stream: String(record.stream),
      partial: !log.endsWith('\n'),
      time: momentOfValue(time, dialect)?.time,
      fields,
    };
  }
  if (record && '__REALTIME_TIMESTAMP' in record) return journalPayload(record, dialect);
  return { text: line, stream: '', partial: false, time: undefined, fields: {} };
}

/** The time written on one line of a file. */
export function timeOfLine(line: string, dialect: Dialect): Pick<Head, 'time' | 'later'> | undefined {
  if (!dialect.envelope) return parseHead(line, dialect);
  const payload = unwrap(line, dialect);
  return payload.time === undefined ? parseHead(payload.text, dialect) : payload;
}
