import { ToolError } from '../errors.ts';
import { rounded } from '../text/exact.ts';
import { isRecord } from '../text/json.ts';
import { checkable } from './foreign.ts';
import type { Issue } from './issues.ts';
import { describeType, type ObjectSchema, resolved, type Shape, typesOf } from './json-schema.ts';
import {
  ofPlain,
  type PlainSchema,
  type Source,
  type Validator,
  type Values,
  validatorOf,
} from './source.ts';
import { findUnknown } from './walk.ts';

export type { Values };

/** The outcome of checking values: the parsed ones, or a sentence for each fault. */
export type Checked =
  { readonly values: Values; readonly problems?: undefined } | { readonly problems: string[] };

const MOST_PROBLEMS = 8;

/** Some clients send objects, arrays, numbers and booleans as strings. Parse those, once. */
function unstring(value: string): unknown {
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

/** Another library's schema cannot be taken apart, so it has its say only once the values fit it whole. */
function loosened(whole: Validator, optional: readonly string[], added: Validator): Validator {
  return {
    toJson(use) {
      const { required = [], ...schema } = whole.toJson(use);
      const properties = { ...schema.properties, ...added.toJson(use).properties };
      const still = required.filter((name) => !optional.includes(name));
      return { ...schema, properties, ...(still.length > 0 && { required: still }) };
    },
    validate(value) {
      const extra = added.validate(value);
      if (extra.issues) return extra;
      const own = Object.fromEntries(
        Object.entries(value as Values).filter(([name]) => !(name in extra.value)),
      );
      const parsed = whole.validate(own);
      return { value: { ...(parsed.issues ? own : parsed.value), ...extra.value } };
    },
  };
}

/** A set of named fields, with its JSON Schema and its validation. */
export class Fields {
  readonly #validator: Validator;
  readonly #subject: string;
  readonly #use: 'input' | 'form' | 'verbatim';
  #schema: ObjectSchema | undefined;
  /** The fields that a string does not fit. */
  #unstringed: string[] | undefined;
  #partial: Fields | undefined;

  private constructor(validator: Validator, subject: string, use: 'input' | 'form' | 'verbatim') {
    this.#validator = validator;
    this.#subject = subject;
    this.#use = use;
  }

  /** Fields that refuse unknown names, and parse values that came as strings. */
  static of(source: Source, subject: string, use: 'input' | 'form' = 'input'): Fields {
    return new Fields(validatorOf(source, subject), subject, use);
  }

  /** Fields that take all that another server's JSON Schema takes, or even `anything`, and change nothing. */
  static verbatim(schema: PlainSchema, subject: string, anything = false): Fields {
    const validator = ofPlain(checkable(rounded(schema)) as PlainSchema, subject);
    const validate = anything ? (value: unknown) => ({ value: value as Values }) : validator.validate;
    return new Fields({ ...validator, validate }, subject, 'verbatim');
  }

  /** Made on first need: converting schemas is most of what a server's own start-up costs. */
  get schema(): ObjectSchema {
    this.#schema ??= this.#validator.toJson(this.#use === 'verbatim' ? 'output' : this.#use);
    return this.#schema;
  }

  /** The zod schema of each field, if that is what they were made from. */
  get shape(): Shape | undefined {
    return this.#validator.shape;
  }

  /** The same fields, all optional. */
  get partial(): Fields {
    this.#partial ??= this.with(Object.keys(this.shape ?? this.schema.properties), {});
    return this.#partial;
  }

  /** The same fields with some made optional and some added. Rules about the whole object do not apply. */
  with(optional: readonly string[], added: Shape): Fields {
    const { shape } = this;
    if (!shape) {
      const validator = loosened(this.#validator, optional, validatorOf(added, this.#subject));
      return new Fields(validator, this.#subject, this.#use);
    }
    const fields = Object.entries(shape).map(([name, field]) => [
      name,
      optional.includes(name) ? field.optional() : field,
    ]);
    const validator = validatorOf({ ...Object.fromEntries(fields), ...added }, this.#subject);
    const toJson: Validator['toJson'] = (use) => {
      const schema = validator.toJson(use);
      return this.#validator.isOpen
        ? { ...schema, additionalProperties: this.schema.additionalProperties }
        : schema;
    };
    return new Fields({ ...validator, toJson }, this.#subject, this.#use);
  }

  /** The values with stringified ones parsed. Nothing is validated. */
  normalize(given: Values): Values {
    if (this.#use === 'verbatim') return given;
    this.#unstringed ??= Object.entries(this.schema.properties).flatMap(([name, field]) => {
      const types = typesOf(resolved(field, this.schema));
      return types.length === 0 || types.includes('string') ? [] : [name];
    });
    let values = given;
    for (const name of this.#unstringed) {
      const value = given[name];
      if (typeof value === 'string') values = { ...values, [name]: unstring(value) };
    }
    return values;
  }

  /** Validates values. Unknown names are faults. */
  check(given: unknown): Checked {
    if (!isRecord(given)) return { problems: ['Give an object of named values.'] };
    const isEmpty = Object.keys(given).length === 0;
    const values = isEmpty ? given : this.normalize(given);
    const parsed = this.#validator.validate(values);
    // Another server's schema says for itself whether it takes unknown names.
    const isSettled = isEmpty || (this.#use === 'verbatim' && !parsed.issues);
    const problems = isSettled ? [] : findUnknown(values, this.schema, MOST_PROBLEMS);
    if (!parsed.issues) return problems.length === 0 ? { values: parsed.value } : { problems };
    const issues = parsed.issues.filter(({ code }) => code !== 'unrecognized_keys' || problems.length === 0);
    const worded = issues.slice(0, MOST_PROBLEMS).map((issue) => this.#word(issue, values));
    return { problems: [...new Set([...problems, ...worded])] };
  }

  /** Validates values, or throws a `ToolError` that names each faulty field and what it takes. */
  parse(given: unknown): Values {
    const checked = this.check(given);
    if (!checked.problems) return checked.values;
    throw this.errorOf(checked.problems);
  }

  /** The error for what `check` found. */
  errorOf(problems: readonly string[]): ToolError {
    return new ToolError(`Invalid arguments for ${this.#subject}. ${problems.join(' ')}`, {
      status: 'invalid_arguments',
    });
  }

  #word({ path, message, code }: Issue, values: Values): string {
    const fault = message
      .replace(/^Invalid input: /, '')
      .replace(/\.$/, '')
      .slice(0, 1000);
    if (path.length === 0) return `${fault}.`;
    const name = String(path[0]);
    const takes = describeType(this.schema.properties[name] ?? {}, this.schema);
    if (values[name] === undefined)
      return code === 'custom' ? `"${name}": ${fault}.` : `"${name}" is missing: it takes ${takes}.`;
    const isPlain = code === 'invalid_value' || code === 'invalid_union';
    if (path.length === 1 && isPlain) return `"${name}" takes ${takes}.`;
    return `"${path.join('.')}" is invalid (${fault}): "${name}" takes ${takes}.`;
  }
}
