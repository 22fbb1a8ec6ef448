import { type Said, Stage } from './stage.ts';

/** The kinds of cause. */
export const KINDS = ['setting', 'release', 'host', 'customer', 'query', 'certificate'] as const;

/** An incident's logs, when it began, and the texts that an item must all have to name its cause. */
export interface Incident {
  readonly kind: (typeof KINDS)[number];
  readonly files: [app: string, text: string][];
  readonly onset: number;
  readonly tells: readonly string[];
}

/** A shop of invented names, and the second at which it starts to fail. */
interface Shop {
  readonly stage: Stage;
  readonly onset: number;
  readonly app: string;
  readonly worker: string;
  readonly hosts: string[];
  readonly customers: string[];
  readonly tables: string[];
  readonly keys: Record<'host' | 'customer', string>;
}

/** What a cause does to the traffic. */
interface Cause {
  readonly tells: readonly string[];
  readonly badHost?: string;
  readonly heavyCustomer?: string;
  readonly slowTable?: string;
}

const some = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Gives what writes the lines of a start, in one of the ways in which programs tell of their version and settings. */
function starter(
  { stage }: Shop,
  app: string,
): (second: number, version: string, settings: Record<string, string | number>) => void {
  const [way, loaded, started] = [
    stage.whole(0, 3),
    stage.pick(['configuration loaded', 'using options', 'effective properties']),
    stage.pick(['starting', 'booting', 'now running']),
  ];
  return (second, version, settings) => {
    const listed = Object.entries(settings);
    stage.log(
      app,
      second,
      way % 2
        ? ['info', `${started} ${app} ${version}`]
        : ['info', started, { version, pid: stage.whole(100, 60_000) }],
    );
    if (way === 2)
      for (const [name, value] of listed)
        stage.log(app, second + 0.1, ['info', `option ${name} is ${value}`]);
    else if (way === 3)
      stage.log(app, second + 0.1, [
        'info',
        `${loaded}: ${listed.map((pair) => pair.join(': ')).join(', ')}`,
      ]);
    else stage.log(app, second + 0.1, ['info', loaded, settings]);
    stage.log(app, second + 1, [
      'info',
      `warmed ${stage.whole(800, 1200)} keys in ${stage.whole(200, 900)} ms`,
    ]);
    stage.log(app, second + 2, ['info', 'listening on port 8080']);
  };
}

/** Starts an app once or twice in the baseline, and gives its settings and what starts it again. */
function withHistory(
  shop: Shop,
  app: string,
): { start: ReturnType<typeof starter>; minor: number; settings: Record<string, string | number> } {
  const { stage } = shop;
  const [start, minor] = [starter(shop, app), stage.whole(1, 40)];
  const settings = Object.fromEntries(
    some(stage.whole(3, 8), () => [
      `${stage.word()}.${stage.word()}`,
      stage.chance(0.7) ? stage.whole(2, 20) * 10 : stage.word(),
    ]),
  );
  for (const second of some(stage.whole(1, 2), () => stage.between(-3500, -300)))
    start(second, `2.${minor}.0`, settings);
  return { start, minor, settings };
}

const CAUSES: Readonly<Record<Incident['kind'], (shop: Shop) => Cause>> = {
  setting(shop) {
    const { start, minor, settings } = withHistory(shop, shop.app);
    const [name, was] = shop.stage.pick(Object.entries(settings));
    const now = typeof was === 'number' ? shop.stage.pick([was / 10, was * 10, 0]) : shop.stage.word();
    start(shop.onset - shop.stage.between(4, 240), `2.${minor}.0`, { ...settings, [name]: now });
    return { tells: [name, String(now)] };
  },
  release(shop) {
    const { start, minor, settings } = withHistory(shop, shop.app);
    start(shop.onset - shop.stage.between(4, 240), `2.${minor + 1}.0`, settings);
    return { tells: [`2.${minor + 1}.0`] };
  },
  host({ stage, hosts }) {
    const badHost = stage.pick(hosts);
    return { tells: [badHost], badHost };
  },
  customer({ stage, customers }) {
    const heavyCustomer = stage.pick(customers);
    return { tells: [heavyCustomer], heavyCustomer };
  },
  query({ stage, tables }) {
    // Either a query that always ran gets slow, or one that is new.
    const slowTable = stage.chance(0.5) ? stage.pick(tables) : stage.word();
    return { tells: [`FROM ${slowTable}`], slowTable };
  },
  certificate({ stage, onset, app, worker }) {
    const peer = `${stage.word()}.example.com`;
    const said = stage.pick<Said>([
      ['warn', 'handshake failed', { peer, error: 'x509: certificate has expired or is not yet valid' }],
      ['error', `call to ${peer} failed: certificate expired`],
      ['info', `peer ${peer} presented an expired certificate, closing`],
    ]);
    const where = stage.pick([app, worker]);
    stage.log(where, onset - stage.between(1, 30), said);
    stage.atRate(0.02, (second) => stage.log(where, second, said), onset);
    return { tells: ['expired'] };
  },
};

/** Requests through a proxy, an app and a database, and the errors that follow from the cause, which are far louder than it. */
function addTraffic(
  { stage, onset, app, worker, hosts, customers, tables, keys }: Shop,
  cause: Cause,
  rate: number,
): void {
  const routes = some(6, () => `/api/${stage.word()}`);
  const failure = stage.pick(['timed out waiting for a connection', 'deadline exceeded', 'no capacity left']);
  const failing = stage.between(0.15, 0.6);
  const request = (second: number, customer: string): void => {
    const [host, id, path] = [
      stage.pick(hosts),
      stage.hex(12),
      `${stage.pick(routes)}/${stage.whole(1, 9999)}`,
    ];
    const broken = second >= onset && (cause.badHost ? host === cause.badHost || stage.chance(0.01) : true);
    const fails = broken && stage.chance(cause.badHost ? 0.8 : failing);
    const status = fails ? 504 : stage.chance(0.02) ? 404 : stage.chance(0.002) ? 500 : 200;
    const took = Math.round(fails ? stage.between(5000, 9000) : stage.between(5, 90) * (broken ? 4 : 1));
    const who = { [keys.host]: host, [keys.customer]: customer, request_id: id };
    stage.log(
      'proxy',
      second,
      (time) =>
        `192.0.2.${stage.whole(1, 250)} - - [04/Mar/2026:${time.slice(11, 19)} +0000] "GET ${path} HTTP/1.1" ${status} 512 "-" "shop/1" rt=${(took / 1000).toFixed(3)} request_id=${id}`,
    );
    stage.log(
      app,
      second,
      fails
        ? ['error', 'could not serve', { ...who, error: failure }]
        : ['info', 'served', { ...who, path, duration_ms: took }],
    );
    if (fails && stage.chance(0.7))
      stage.log(worker, second + stage.between(2, 20), [
        'warn',
        `retrying job ${stage.whole(1, 1e6)}`,
        { attempt: stage.whole(1, 5) },
      ]);
  };
  stage.atRate(rate, (second) =>
    request(second, customers[Math.floor(stage.between(0, 1) ** 1.5 * customers.length)] ?? ''),
  );
  const { heavyCustomer, slowTable } = cause;
  if (heavyCustomer)
    stage.atRate(
      rate * stage.between(0.6, 3),
      (second) => request(second, heavyCustomer),
      onset - stage.between(10, 90),
    );

  const slowFrom = onset - stage.between(5, 60);
  const query = (second: number, table: string): void => {
    const took = stage.between(1, 30) * (second < slowFrom ? 1 : table === slowTable ? 300 : 2);
    stage.log(
      'db',
      second,
      (time) =>
        `${time.replace('T', ' ').slice(0, -1)} UTC [${stage.whole(40, 90)}] shop@shop LOG:  duration: ${took.toFixed(3)} ms  statement: SELECT * FROM ${table} WHERE id = ${stage.whole(1, 9999)}`,
    );
  };
  stage.atRate(rate / 2, (second) => query(second, stage.pick(tables)));
  if (slowTable && !tables.includes(slowTable))
    stage.atRate(0.05, (second) => query(second, slowTable), slowFrom);
}

/** What goes on beside any incident: jobs on a timer, steady errors, one-off events, and another app's release. */
function addNoise(shop: Shop): void {
  const { stage, app, worker, hosts, customers, keys } = shop;
  for (const period of [300, 600, 900]) {
    const job = `${stage.word()} finished`;
    for (let second = -Stage.BASELINE + stage.between(0, period); second < Stage.WINDOW; second += period)
      stage.log(worker, second, [
        'info',
        job,
        { rows: stage.whole(10, 5000), took_ms: stage.whole(100, 3000) },
      ]);
  }
  stage.atRate(0.03, (second) =>
    stage.log(app, second, [
      'error',
      'card declined',
      { [keys.customer]: stage.pick(customers), [keys.host]: stage.pick(hosts) },
    ]),
  );
  stage.atRate(0.3, (second) =>
    stage.log(worker, second, ['debug', `polled the queue, ${stage.whole(0, 9)} waiting`]),
  );
  stage.atRate(1 / 400, (second) =>
    stage.log(stage.pick([app, worker]), second, [
      stage.pick(['info', 'info', 'warn']),
      `${stage.word()} ${stage.word()} was ${stage.word()}`,
    ]),
  );
  stage.atRate(1 / 500, (second) =>
    stage.log(app, second, [
      'info',
      `admin ${stage.word()} signed in from 198.51.100.${stage.whole(1, 250)}`,
    ]),
  );
  const deprecated = `${stage.word()} is deprecated`;
  stage.atRate(
    0.02,
    (second) => stage.log(worker, second, ['warn', deprecated]),
    stage.between(0, Stage.WINDOW),
  );
  const { start, minor, settings } = withHistory(shop, stage.word());
  if (stage.chance(0.6)) start(stage.between(-300, Stage.WINDOW), `3.${minor}.1`, settings);
}

/** The incident of a seed, with `rate` requests a second. The kinds take turns. */
export function incidentOf(seed: number, rate = 1): Incident {
  const stage = new Stage(seed);
  const [kind, fleet] = [KINDS[seed % KINDS.length] as Incident['kind'], stage.word()];
  const shop: Shop = {
    stage,
    onset: stage.between(200, 900),
    app: stage.word(),
    worker: stage.word(),
    hosts: some(stage.whole(3, 9), () => `${fleet}-${stage.hex(5)}`),
    customers: some(40, (index) => `${stage.word()}${100 + index}`),
    tables: some(stage.whole(3, 8), () => stage.word()),
    keys: {
      host: stage.pick(['host', 'pod', stage.word()]),
      customer: stage.pick(['customer.id', 'tenant', stage.word()]),
    },
  };
  const cause = CAUSES[kind](shop);
  addTraffic(shop, cause, rate);
  addNoise(shop);
  return { kind, files: stage.files(), onset: Stage.START + shop.onset * 1000, tells: cause.tells };
}
