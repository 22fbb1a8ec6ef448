import { keptByName } from './by-name.ts';

/** What a tool may put at stake though it destroys nothing, each with the words that give it away. */
const STAKES = {
  'spend money': {
    name: /^(pay(ment|out)?|purchase|buy|sell|order|checkout|transfer|transaction|money|fund|refund|charge|invoice|subscri(be|ption)|book(ing)?|reserv(e|ation)|rent|hire|bid|trade|swap|withdraw(al)?|deposit|donat(e|ion)|tip|wire|provision|renew(al)?|upgrade|enroll?|(pre|re)order|remit|bill|topup)s?$/,
    argument: /^(amount|price|cost|currency|card|iban|payment|quantity|budget)s?$/,
    description: /\b(pay(s|ment)?|purchas\w+|buys?|charges?|money|billed|books|reserves|rents|subscribes)\b/i,
  },
  'change credentials': {
    name: /^(pass(word|phrase|key)|secret|token|key|credential|otp|mfa|2fa|login|auth|oauth|certificate|recovery)s?$/,
    argument: /^(pass(word|phrase)|secret|credential)s?$/,
    description: /\b(password|credential|api key|access token)s?\b/i,
  },
  'change who has access': {
    name: /^(invit(e|ation)|shar(e|ing)|permission|grant|authorize|role|acl|access|collaborator|admin|ownership|polic(y|ies)|webhook|forwarding|filter|rule|delegate|visibility|publish|user|member(ship)?|account)s?$/,
    argument: /^(permission|role|scope|visibility|acl)s?$/,
    description: /\b(permissions?|grants?|access to|invites?)\b/i,
  },
};

export type Stake = keyof typeof STAKES;

/** The words of `sendMessage`, `send_message` or `send-message`. */
export const wordsOfName: (name: string) => readonly string[] = keptByName((name) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean),
);

/** What a tool that makes changes puts at stake, going by its name, its arguments and the first sentence about it. */
export function stakeOf(name: string, argumentNames: readonly string[], about: string): Stake | undefined {
  const [summary = ''] = about.split(/\.\s|\n/, 1);
  return (Object.keys(STAKES) as Stake[]).find((stake) => {
    const words = STAKES[stake];
    return (
      wordsOfName(name).some((word) => words.name.test(word)) ||
      argumentNames.flatMap((argument) => wordsOfName(argument)).some((word) => words.argument.test(word)) ||
      words.description.test(summary)
    );
  });
}
