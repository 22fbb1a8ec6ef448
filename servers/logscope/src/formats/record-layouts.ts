import type { Level } from './levels.ts';
import type { Units } from './model.ts';

/** A program whose records the usual keys would misread. Dots in a key reach into nested objects. */
export interface RecordLayout {
  readonly name: string;
  /** Its records have all of these keys, at their top. */
  readonly has: readonly [string, ...string[]];
  readonly time?: string;
  readonly level?: string;
  readonly message?: string;
  /** Its own words or numbers for levels. The empty word gives the level of a record that has none. */
  readonly levels?: Readonly<Record<string, Level>>;
  /** A record that has this key is an error. */
  readonly failure?: string;
  /** Its named groups take more fields from the message. */
  readonly inMessage?: RegExp;
  readonly units?: Units;
}

const SYSLOG = {
  0: 'fatal',
  1: 'fatal',
  2: 'fatal',
  3: 'error',
  4: 'warn',
  5: 'info',
  6: 'info',
  7: 'debug',
} as const;

/** PostgreSQL's own words for levels, in all of its formats. */
export const POSTGRESQL_LEVELS = {
  LOG: 'info',
  DEBUG1: 'debug',
  DEBUG2: 'debug',
  DEBUG3: 'debug',
  DEBUG4: 'debug',
  DEBUG5: 'debug',
} as const;

/** The first that fits a record describes it. Each has a sample in `fixtures/layouts.ts`. */
export const RECORD_LAYOUTS: readonly RecordLayout[] = [
  { name: 'journal', has: ['PRIORITY'], time: '__REALTIME_TIMESTAMP', level: 'PRIORITY', levels: SYSLOG },
  { name: 'GELF', has: ['short_message'], message: 'short_message', level: 'level', levels: SYSLOG },
  { name: 'syslog', has: ['facility', 'severity'], level: 'severity', levels: SYSLOG },
  {
    name: 'Nextcloud',
    has: ['reqId', 'remoteAddr', 'app'],
    level: 'level',
    levels: { 0: 'debug', 1: 'info', 2: 'warn', 3: 'error', 4: 'fatal' },
  },
  {
    name: 'PostgreSQL',
    has: ['error_severity'],
    level: 'error_severity',
    levels: POSTGRESQL_LEVELS,
    inMessage: /^duration: (?<duration>[\d.]+) ms/,
    units: { duration: 'ms' },
  },
  {
    name: 'MongoDB',
    has: ['ctx', 's', 't'],
    time: 't.$date',
    level: 's',
    levels: { D1: 'debug', D2: 'debug', D3: 'debug', D4: 'debug', D5: 'debug' },
  },
  {
    name: 'MySQL',
    has: ['prio', 'label'],
    level: 'prio',
    levels: { 0: 'info', 1: 'error', 2: 'warn', 3: 'info' },
  },
  { name: 'Caddy', has: ['resp_headers', 'request'], units: { duration: 's' } },
  {
    name: 'Traefik',
    has: ['DownstreamStatus'],
    time: 'StartUTC',
    units: { Duration: 'ns', OriginDuration: 'ns' },
  },
  { name: 'Envoy', has: ['response_flags', 'response_code'], time: 'start_time', units: { duration: 'ms' } },
  { name: 'Serilog compact', has: ['@t'], time: '@t', level: '@l', levels: { '': 'info' } },
  {
    name: 'loguru',
    has: ['record', 'text'],
    time: 'record.time.timestamp',
    level: 'record.level.name',
    message: 'record.message',
  },
  {
    name: 'CloudTrail',
    has: ['eventSource', 'eventName'],
    message: 'eventName',
    levels: { '': 'info' },
    failure: 'errorCode',
  },
  {
    name: 'Google Cloud Logging',
    has: ['logName'],
    level: 'severity',
    levels: {
      100: 'debug',
      200: 'info',
      300: 'info',
      400: 'warn',
      500: 'error',
      600: 'fatal',
      700: 'fatal',
      800: 'fatal',
    },
  },
  ...['SeverityLevel', 'severityLevel'].map(
    (level): RecordLayout => ({
      name: 'Application Insights',
      has: [level],
      level,
      levels: { 0: 'trace', 1: 'info', 2: 'warn', 3: 'error', 4: 'fatal' },
    }),
  ),
  {
    name: 'Windows events',
    has: ['ProviderName', 'TimeCreated'],
    level: 'Level',
    levels: { 0: 'info', 1: 'fatal', 2: 'error', 3: 'warn', 4: 'info', 5: 'debug' },
  },
  { name: 'Zeek', has: ['id.orig_h'], units: { duration: 's', rtt: 's' } },
];

const keys = (list: string): readonly string[] => list.split(/\s+/);

/** Where loggers put each part of a record, likeliest first. */
export const KEYS = {
  time: keys(`time timestamp @timestamp ts t.$date t @t asctime datetime date Timestamp __REALTIME_TIMESTAMP
    Time TimeStamp timeStamp timeMillis instant.epochSecond timeUnixNano time_unix_nano observedTimeUnixNano
    observed_timestamp ObservedTimestamp time_iso8601 time_local msec log_time eventTime eventTimestamp requestReceivedTimestamp event_time TimeGenerated
    TimeCreated EdgeStartTimestamp receiveTimestamp start_time startTime _time dt T @time created created_at
    logged_at datetime.date date_time DateTime Date`),
  level: keys(`level_name levelname level severity log.level lvl @l Level LogLevel severityText severity_text
    SeverityText severityNumber severity_number SeverityNumber Severity loglevel logLevel log_level levelName @level
    L level.name levelno level_value priority status`),
  message:
    keys(`msg message event @m @mt Message MESSAGE body Body RenderedMessage MessageTemplate FormattedMessage
    formattedMessage @message M textPayload jsonPayload.message jsonPayload.msg protoPayload.methodName
    fields.message message.message message.errorMessage body.message resultDescription ResultDescription properties.message operationName operationName.localizedValue log text _raw line Content`),
  method:
    keys(`method request_method http_method requestMethod RequestMethod cs-method request.method req.method
    httpRequest.requestMethod http.request.method http.method ClientRequestMethod verb httpMethod`),
  path: keys(`path request_uri uri url request_path RequestPath cs-uri-stem cs-uri request.uri req.url request.url
    httpRequest.requestUrl url.path http.target http.url ClientRequestURI requestPath requestUri requestURI requestUrl
    request_url request.path req.path http.path http_path http.uri http.url_details.path originalUrl pathname`),
  /** These stand in for a path only if they start with a slash. */
  route: keys('route http.route endpoint resource'),
  status:
    keys(`status status_code statusCode StatusCode response_code sc-status DownstreamStatus res.statusCode
    response.status httpRequest.status http.response.status_code http.status_code EdgeResponseStatus http_status
    httpStatus http_status_code httpStatusCode http_code http.status responseCode response_status responseStatus
    response.status_code response.statusCode res.status`),
  ip: keys(
    'remote_addr client_ip remote_ip c-ip request.client_ip request.remote_ip req.remoteAddress httpRequest.remoteIp ClientHost ClientIP',
  ),
} as const;
