import type { Masks } from '../audit/masks.ts';
import { SECRET } from '../define/options.ts';
import type { ServerDefinition } from '../define/server.ts';
import { DefinitionError, ToolError } from '../errors.ts';
import { Fields, type Values } from '../schema/fields.ts';
import type { JsonSchema } from '../schema/json-schema.ts';
import { digest } from '../text/json.ts';
import { withoutCredentials } from '../text/secrets.ts';
import type { Launch } from '../undo/keep.ts';

/** Whether an option is a `secret()`, or a list or a nullable form of one. */
export function isSecret(schema: JsonSchema): boolean {
  return Boolean(schema[SECRET]) || [schema.items ?? [], schema.anyOf ?? []].flat().some(isSecret);
}

/** Every string and number in a value. */
function textsIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(textsIn);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}

const converted = new WeakMap<ServerDefinition, Fields>();

/** The fields of a server's options. The command line needs them too, and converting them once is enough. */
export function optionFields(definition: ServerDefinition): Fields {
  const fields = converted.get(definition) ?? Fields.of(definition.options ?? {}, definition.name);
  converted.set(definition, fields);
  return fields;
}

/** A server's own options. They are parsed on first need, because most commands can do without them. */
export class Options {
  readonly #fields: Fields;
  readonly #given: Values;
  readonly #masks: Masks;
  readonly #secrets: string[];
  #values: Values | undefined;

  constructor(definition: ServerDefinition, given: Values, masks: Masks) {
    this.#fields = optionFields(definition);
    this.#given = given;
    this.#masks = masks;
    const listed = Object.entries(this.#fields.schema.properties);
    this.#secrets = listed.flatMap(([option, schema]) => (isSecret(schema) ? [option] : []));
    for (const [option, schema] of listed) {
      if (!isSecret(schema) && JSON.stringify(schema).includes(`"${SECRET}":`))
        throw new DefinitionError(
          `option ${option}`,
          'only a part of it is secret. Put secret() around the whole option, or make that part an option of its own.',
        );
    }
    this.#mask(given);
  }

  /** Throws a `ToolError` if they are not valid. */
  get values(): Values {
    if (this.#values) return this.#values;
    const checked = this.#fields.check(this.#given);
    if (checked.problems) {
      const { message, outcome } = this.#fields.errorOf(checked.problems);
      throw new ToolError(this.#masks.hideSecrets(message), outcome);
    }
    this.#mask(checked.values);
    this.#values = checked.values;
    return checked.values;
  }

  /**
   * What plans are bound to. A secret can be rotated, so it is left out; but a URL says where a plan
   * would run, so all of it but its credentials stays in.
   */
  digest(...more: unknown[]): string {
    return digest([this.#bound(), ...more]);
  }

  /** What a change is bound to, for its undo. `isLocal` says that only this machine writes to the store. */
  launch(isLocal: boolean): Launch {
    const bound = this.#bound();
    const names = Object.keys(this.#fields.schema.properties);
    const digests = Object.fromEntries(names.map((name) => [name, digest([bound[name]]).slice(0, 16)]));
    const open = Object.entries(this.#given).filter(([name]) => !this.#secrets.includes(name));
    return isLocal ? { digests, options: Object.fromEntries(open), cwd: process.cwd() } : { digests };
  }

  #bound(): Values {
    const bound = { ...this.values };
    for (const name of this.#secrets) {
      const places = textsIn(this.#given[name] ?? bound[name]).flatMap(
        (text) => withoutCredentials(text)?.url ?? [],
      );
      bound[name] = places.length > 0 ? places : undefined;
    }
    return bound;
  }

  #mask(values: Values): void {
    for (const text of textsIn(this.#secrets.map((name) => values[name]))) this.#masks.secrets.add(text);
  }
}
