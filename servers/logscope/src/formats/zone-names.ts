import { HOUR, Zone } from './zone.ts';

/** The abbreviations that have one usual meaning, by their hours ahead of UTC. */
const BY_OFFSET: Readonly<Record<string, string>> = {
  '-10': 'HST',
  '-9': 'AKST HDT',
  '-8': 'PST AKDT',
  '-7': 'MST PDT',
  '-6': 'MDT',
  '-5': 'EST CDT COT',
  '-4': 'EDT CLT VET',
  '-3.5': 'NST',
  '-3': 'ADT BRT ART CLST UYT',
  '-2.5': 'NDT',
  '-2': 'BRST',
  '0': 'Z z UT UTC utc GMT gmt WET',
  '1': 'CET MET MEZ WAT WEST',
  '2': 'CEST MEST MESZ EET CAT SAST',
  '3': 'EEST EAT MSK IDT TRT',
  '3.5': 'IRST',
  '4': 'MSD',
  '5': 'PKT',
  '5.75': 'NPT',
  '7': 'WIB ICT',
  '8': 'AWST HKT SGT WITA MYT PHT',
  '9': 'JST KST WIT',
  '9.5': 'ACST',
  '10': 'AEST ChST',
  '10.5': 'ACDT',
  '11': 'AEDT',
  '12': 'NZST',
  '13': 'NZDT',
};
const HOURS = new Map(
  Object.entries(BY_OFFSET).flatMap(([hours, names]) =>
    names.split(' ').map((name) => [name, Number(hours)] as const),
  ),
);

const CENTRAL =
  /Chicago|Winnipeg|Regina|Swift_Current|Mexico|Monterrey|Merida|Matamoros|Chihuahua|Guatemala|Costa_Rica|El_Salvador|Tegucigalpa|Managua|Belize|Menominee|North_Dakota|Knox|Tell_City|Central|CST6/i;
/** The abbreviations that mean different things in different places: the zones that use each, and for what. */
const BY_PLACE: Readonly<Record<string, readonly (readonly [RegExp, number])[]>> = {
  IST: [
    [/Kolkata|Calcutta/i, 5.5],
    [/Dublin|Eire/i, 1],
    [/Jerusalem|Tel_Aviv|Israel/i, 2],
  ],
  CST: [
    [CENTRAL, -6],
    [/Shanghai|Chongqing|Taipei|Maca[uo]|^PRC|^ROC/i, 8],
    [/Havana|Cuba/i, -5],
  ],
  BST: [
    [/London|Belfast|Jersey|Guernsey|Isle_of_Man|^GB/i, 1],
    [/Dhaka|Dacca/i, 6],
  ],
  AST: [
    [/Halifax|Moncton|Glace_Bay|Puerto_Rico|Bermuda|Barbados|Santo_Domingo|Martinique|Canada\/Atlantic/i, -4],
    [/Riyadh|Baghdad|Kuwait|Qatar|Bahrain|Aden/i, 3],
  ],
  GST: [
    [/Dubai|Muscat/i, 4],
    [/South_Georgia/i, -2],
  ],
  SST: [
    [/Pago_Pago|Midway|Samoa/i, -11],
    [/Singapore/i, 8],
  ],
  PST: [[/Manila/i, 8]],
  CDT: [[/Havana|Cuba/i, -4]],
};

const REGION = '(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)';

/** The source of a regex for every name that is certainly a zone's. */
export const ZONE_NAME: string = [
  String.raw`${REGION}(?:/[A-Z][\w+-]{1,30}){1,2}`,
  ...new Set([...HOURS.keys(), ...Object.keys(BY_PLACE)]),
].join('|');

const WORDS =
  'GET|PUT|POST|HOST|TEST|LIST|LAST|REST|FAST|LOST|MOST|JUST|MUST|COST|CAST|DEST|DST|RST|INST|HIST|DIST|TRUST|FIRST|BURST|BOOST|GUEST|CONST|SET|NET|NOT|OUT|HIT|LET|BOT|GOT|JWT|JIT|GIT|NAT|INT|EXT|FMT|OPT|APT|TXT|ACT|CNT|EVT|PKT|RPT|IOT|HOT|CUT|BAT|RET|ALT';

/** The source of a regex for what follows a time and looks like a zone, but is not certainly one that is known. */
export const UNSURE_ZONE: string = [
  String.raw`(?!(?:${WORDS})\b)(?:[A-Z]{2}T|[A-Z]{2,3}[SD]T)`,
  '[ECMP]T|(?:ALM|ANA|AQT|AZO|CHA|HOV|IRK|KRA|MAG|NOV|PET|SAK|SAM|SRE|ULA|VLA|VOL|YAK|YEK)T',
  'ces?t|[ecmp][sd]t',
  '(?:[A-Z][A-Za-z.]{1,12} ){1,3}(?:Standard|Daylight|Summer) Time',
  String.raw`(?:Eastern|Central|Mountain|Pacific) Time|−\d\d(?::?\d\d)?|(?<! )[+-]\d(?= |$)`,
].join('|');

const regions = new Map<string, Zone | undefined>();

function regionNamed(name: string): Zone | undefined {
  if (regions.size > 1000) regions.clear();
  if (!regions.has(name)) regions.set(name, Zone.exists(name) ? new Zone(name) : undefined);
  return regions.get(name);
}

/** What a name stands for, to a reader in `home`: an offset in milliseconds, a zone, or nothing certain. */
export function zoneNamed(name: string, home: Zone): number | Zone | undefined {
  if (name.includes('/')) return regionNamed(name);
  const meanings = Object.hasOwn(BY_PLACE, name) ? BY_PLACE[name] : undefined;
  const hours = meanings?.find(([places]) => places.test(home.name))?.[1] ?? HOURS.get(name);
  return hours === undefined ? undefined : hours * HOUR;
}
