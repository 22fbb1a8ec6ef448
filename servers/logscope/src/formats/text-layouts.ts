import type { TextLayout } from './model.ts';
import { POSTGRESQL_LEVELS } from './record-layouts.ts';

const ISO = String.raw`\d{4}-\d\d-\d\d[ T] ?\d\d?:\d\d:\d\d(?:[.,]\d+)?`;
const ZONED = String.raw`${ISO}(?:Z| ?[+-]\d\d(?::?\d\d)?| [A-Z]{2,5}(?![:\w]))?`;
const APACHE = String.raw`\d\d/\w{3}/\d{4}[: ]\d\d:\d\d:\d\d(?:\.\d+)?(?: [+-]\d{4})?`;
const REQUEST = String.raw`"(?<method>[A-Z-]+) (?<path>[^\s"?]+)[^"]*"`;
const HAPROXY = String.raw`^(?:.{0,120}?: )?(?<ip>\S+):\d+ \[(?<time>${APACHE})\] (?<frontend>\S+) (?<backend>[^\s/]+)/(?<server>\S+)`;

const line = (source: string): RegExp => new RegExp(source, 's');

/**
 * The programs whose lines the general rules would misread, or whose fields are worth naming. A layout with
 * `method`, `path` and `status` is an access log. The groups `time`, `level` and `message` are those parts, and
 * every other named group becomes a field. `levels` translates a program's own words, as in `{ HOT: 'warn' }`, and
 * `units` gives a field its unit, as in `{ took: 'ms' }`. Each layout has a sample in `fixtures/layouts.ts`.
 */
export const TEXT_LAYOUTS: readonly TextLayout[] = [
  {
    name: 'PostgreSQL',
    pattern: line(
      String.raw`^(?:[<[][^:]{0,40}? )??(?<time>${ZONED})(?:[^[]{0,80}?\[(?<pid>\d+)[\]-])?(?: (?<user>[^\s@]+)@(?<database>\S+))?.{0,200}?\b(?<level>DEBUG[1-5]?|INFO|NOTICE|WARNING|ERROR|LOG|FATAL|PANIC):  (?<message>(?:duration: (?<duration>[\d.]+) ms)?.*)`,
    ),
    levels: POSTGRESQL_LEVELS,
    continues:
      /^(?:[<[][^:]{0,40}? )?\d{4}-(?:(?!: {2}).){10,240}?\b(?:DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT|BACKTRACE): {2}/,
    units: { duration: 'ms' },
  },
  {
    name: 'MySQL',
    pattern: line(
      String.raw`^(?<time>${ZONED}|\d{6} [ \d]\d:\d\d:\d\d) (?:(?<thread>\d+) )?(?:\[(?<level>System|Note|Warning|ERROR|Error)\]|mysqld_safe) (?:\[(?<code>MY-\d+)\] \[(?<subsystem>\w+)\] )?(?<message>.*)`,
    ),
    levels: { System: 'info', Note: 'info' },
  },
  {
    name: 'MongoDB',
    pattern: line(
      String.raw`^(?<time>${ZONED}) (?<level>[FEWI]|D\d?) +(?<component>[A-Z_-]+) +\[(?<context>[^\]]+)\] (?<message>.*)`,
    ),
    levels: { D1: 'debug', D2: 'debug', D3: 'debug', D4: 'debug', D5: 'debug' },
  },
  {
    name: 'Redis',
    pattern: line(
      String.raw`^\[?(?<pid>\d+)(?::(?<role>[MSCX]|signal-handler)|\]) \(?(?<time>\d\d? \w{3} (?:\d{4} )?[\d:.]{8,12}|${ZONED}|\d{10})(?: (?<level>[.*#-])|\)) (?<message>.*)`,
    ),
    levels: { '.': 'debug', '-': 'debug', '*': 'info', '#': 'warn', '': 'warn' },
  },
  {
    name: 'HAProxy',
    program: 'haproxy',
    pattern: line(
      String.raw`${HAPROXY} (?<Tq>-?\d+)/(?<Tw>-?\d+)/(?<Tc>-?\d+)/(?<Tr>-?\d+)/\+?(?<duration>\d+) (?<status>-?\d+) \+?(?<bytes>\d+) \S+ \S+ (?<termination>\S{4}) \S+ \S+ (?:\{[^}]*\} ){0,2}(?:"(?<method>[^\s"]+)(?: (?<path>[^\s"?]+))?)?`,
    ),
    units: { Tq: 'ms', Tw: 'ms', Tc: 'ms', Tr: 'ms', duration: 'ms' },
  },
  {
    name: 'HAProxy TCP',
    program: 'haproxy',
    pattern: line(
      String.raw`${HAPROXY} (?<Tw>-?\d+)/(?<Tc>-?\d+)/\+?(?<duration>\d+) \+?(?<bytes>\d+) (?<message>(?<termination>\S\S) .*)`,
    ),
    levels: { '': 'info' },
    units: { Tw: 'ms', Tc: 'ms', duration: 'ms' },
  },
  {
    name: 'Envoy',
    pattern: line(
      String.raw`^\[(?<time>${ZONED})\] ${REQUEST} (?<status>\d+) (?<flags>\S+) (?:\S+ \S+ "[^"]*" )?(?<bytes_received>\d+) (?<bytes>\d+) (?<duration>\d+) `,
    ),
    units: { duration: 'ms' },
  },
  {
    name: 'AWS load balancer',
    pattern: line(
      String.raw`^(?:(?:https?|h2|grpcs|wss?) )?(?<time>${ZONED}) (?<balancer>\S+) (?<ip>\S+):\d+ (?<target>\S+) (?<request_processing_time>\S+) (?<target_processing_time>\S+) (?<response_processing_time>\S+) (?<status>\d+|-) (?<target_status>\S+) (?<bytes_received>\d+) (?<bytes>\d+) "(?<method>\S+) (?:\w+://(?<host>[^/\s]+))?(?<path>[^\s"?]*)[^"]*"(?: "(?<agent>[^"]*)")?`,
    ),
    units: { request_processing_time: 's', target_processing_time: 's', response_processing_time: 's' },
  },
  {
    name: 'Amazon S3',
    pattern: line(
      String.raw`^[\da-f]{64} (?<bucket>\S+) \[(?<time>${APACHE})\] (?<ip>\S+) (?<user>\S+) (?<request_id>\S+) (?<operation>\S+) (?<key>\S+) (?:${REQUEST}|"?-"?) (?<status>\d+|-) (?<error_code>\S+) (?<bytes>\S+) \S+ (?<total_time>\S+)`,
    ),
    units: { total_time: 'ms' },
  },
  {
    name: 'Squid',
    pattern: line(
      String.raw`^(?<time>\d{10}\.\d{3}) +(?<duration>\d+) (?<ip>\S+) (?<result>[A-Z_]+)/(?<status>\d+) (?<bytes>\d+) (?<method>\S+) (?<path>[^\s?]+)`,
    ),
    units: { duration: 'ms' },
  },
  {
    name: 'Gin',
    pattern: line(
      String.raw`^\[GIN\] (?<time>\S+ - \S+) \| *(?<status>\d+) *\| *(?<duration>\S+) \| *(?<ip>\S+) \| *(?<method>[A-Z]+) +"?(?<path>[^\s"?]+)`,
    ),
  },
  {
    name: 'Django',
    pattern: line(String.raw`^\[(?<time>${APACHE})\] ${REQUEST} (?<status>\d{3}) (?<bytes>\d+)`),
  },
  {
    name: 'uWSGI',
    pattern: line(
      String.raw`^\[pid: (?<pid>\d+)\|[^\]]*\] (?<ip>\S+) \([^)]*\) \{[^}]*\} \[(?<time>[^\]]+)\] (?<method>\S+) (?<path>[^\s?]+)\S* => generated (?<bytes>\d+) bytes in (?<duration>\d+ \w+) [^(]*\(\S+ (?<status>\d+)\)`,
    ),
  },
  {
    name: 'PHP',
    pattern: line(
      String.raw`^\[(?<time>\d\d-\w{3}-\d{4} [^\]]+)\] PHP (?<level>Fatal error|Parse error|Recoverable fatal error|Warning|Notice|Deprecated|Strict Standards): +(?<message>.*)`,
    ),
    levels: {
      'Fatal error': 'fatal',
      'Parse error': 'fatal',
      'Recoverable fatal error': 'error',
      Deprecated: 'warn',
      'Strict Standards': 'info',
    },
    continues: /^\[[^\]]{1,60}\] PHP (?:Stack trace:| +\d+\. )/,
  },
  {
    name: '.NET console',
    pattern: line(
      String.raw`^(?:\[?(?<time>\d[\d:./TZ +-]{6,34}?)\]? ?)?(?<level>trce|dbug|info|warn|fail|crit): (?<category>[\w.+<>\x60]+)\[(?<event_id>\d+)\] ?(?<message>.*)`,
    ),
    levels: { trce: 'trace' },
    messageBelow: true,
  },
  {
    name: 'Celery',
    pattern: line(String.raw`^\[(?<time>${ZONED}): (?<level>[A-Z]+)/(?<process>[^\]]+)\] ?(?<message>.*)`),
  },
  {
    name: 'logrus',
    pattern: line(
      String.raw`^(?<level>TRAC|DEBU|INFO|WARN|ERRO|FATA|PANI) ?\[(?<time>\d[^\]]{3,40})\] (?<message>.*)`,
    ),
    levels: { TRAC: 'trace', DEBU: 'debug', FATA: 'fatal', PANI: 'fatal' },
  },
  {
    name: 'loguru',
    pattern: line(
      String.raw`^(?<time>${ZONED}) \| (?<level>[A-Z]+) *\| (?<source>[\w.]+:[\w<>]+:\d+) - (?<message>.*)`,
    ),
  },
  {
    name: 'NestJS',
    pattern: line(
      String.raw`^\[Nest\] (?<pid>\d+) +- (?<time>.{10,30}?) +(?<level>VERBOSE|DEBUG|LOG|WARN|ERROR|FATAL) (?:\[(?<context>[^\]]+)\] )?(?<message>.*)`,
    ),
  },
  {
    name: 'Apache errors',
    pattern: line(
      String.raw`^\[(?<time>\w{3} \w{3} [^\]]{10,30})\] \[(?<module>\w*):(?<level>[a-z]+\d?)\] \[pid (?<pid>\d+)[^\]]*\] (?:\[(?:client|remote) (?<ip>\S+):\d+\] )?(?<message>.*)`,
    ),
  },
  {
    name: 'AWS flow logs',
    pattern: line(
      String.raw`^\d (?<account>\d{12}|unknown) (?<interface>eni-\w+) (?<srcaddr>\S+) (?<dstaddr>\S+) (?<srcport>\S+) (?<dstport>\S+) (?<protocol>\S+) (?<packets>\S+) (?<bytes>\S+) (?<time>\d{10}) \d{10} (?<message>(?<action>\S+) \w+)$`,
    ),
  },
  {
    name: 'Ruby',
    pattern: line(
      String.raw`^[DIWEFA], \[(?<time>${ZONED}) ?#(?<pid>\d+)\] +(?<level>[A-Z]+) -- (?<program>\S*): ?(?:\[(?<tag>[^\]]{1,80})\] ?)?(?<message>.*)`,
    ),
    messageBelow: true,
  },
  {
    name: 'Heroku router',
    pattern: line(String.raw`^(?<time>${ZONED}) heroku\[router\]: at=(?<level>[a-z]+) (?<message>.*)`),
  },
  {
    name: 'CUPS',
    pattern: line(String.raw`^(?<level>[XACEWNIDd]) \[(?<time>${APACHE})\] (?<message>.*)`),
    levels: { X: 'fatal', A: 'fatal', C: 'fatal', N: 'info', d: 'trace' },
  },
  {
    name: 'auditd',
    pattern: line(
      String.raw`^(?:node=\S+ )?(?=(?<message>type=.*))type=\S+ msg=audit\((?<time>[\d.]+):(?<serial>\d+)\)`,
    ),
  },
  {
    name: 'dmesg',
    pattern: line(
      String.raw`^(?<facility>kern|user|mail|daemon|auth|syslog|lpr|news|uucp|cron|authpriv|ftp|local\d) *:(?<level>emerg|alert|crit|err|warn|notice|info|debug) *: (?:\[ *(?<uptime>\d+\.\d+)[^\]]{0,30}\] |\[?(?<time>\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}|${ZONED})\]? )?(?<message>.*)`,
    ),
  },
  {
    name: 'dpkg',
    pattern: line(
      String.raw`^(?<time>${ISO}) (?<message>(?<action>startup(?= (?:archives|packages) )|(?:status [a-z-]+|install|upgrade|configure|trigproc|remove|purge|disappear)(?= (?<package>[^\s:]+):\w+ \S+)).*)`,
    ),
  },
];
