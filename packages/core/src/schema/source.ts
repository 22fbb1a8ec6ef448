import { Validator as PlainValidator, type SchemaDraft } from '@cfworker/json-schema';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import * as z from 'zod';
import { DefinitionError, messageOf } from '../errors.ts';
import { hotParser } from './hot.ts';
import { type Issue, issuesOf } from './issues.ts';
import type { JsonSchema, ObjectSchema, Shape } from './json-schema.ts';
import { closed, portable, type Use } from './portable.ts';

/** Values by name, as they travel in JSON. */
export type Values = Record<string, unknown>;

/** A whole object schema of zod, Valibot, ArkType or another library. */
export type StandardObject = StandardSchemaV1<object> & StandardJSONSchemaV1<object>;

/** An object's JSON Schema, written by hand. */
export type PlainSchema = { readonly type: 'object'; readonly [keyword: string]: unknown };

/** Any way of describing an object. */
export type Source = Shape | StandardObject | PlainSchema;

/** The parsed value, or what is wrong with it. */
export type Validated =
  { readonly value: Values; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** What is needed of a schema, whichever library made it. */
export interface Validator {
  /** Its fields, if they are zod's. */
  readonly shape?: Shape;
  /** Whether it takes fields beyond its shape. */
  readonly isOpen?: boolean;
  toJson(use: Use): ObjectSchema;
  validate(value: unknown): Validated;
}

/** Whether a source names zod schemas, and is no schema itself. */
export function isShape(source: Source): source is Shape {
  return !('~standard' in source) && typeof source.type !== 'string';
}

function converted(convert: () => unknown, use: Use, subject: string): ObjectSchema {
  let schema: JsonSchema;
  try {
    schema = convert() as JsonSchema;
  } catch (error) {
    throw new DefinitionError(
      subject,
      `${messageOf(error)}. Use strings, numbers, booleans, arrays and objects.`,
    );
  }
  return portable(schema, use, subject);
}

function ofZod(object: z.ZodObject, subject: string): Validator {
  const parse = hotParser(object);
  return {
    shape: object.shape as Shape,
    isOpen: object.def.catchall !== undefined,
    toJson: (use) =>
      converted(() => z.toJSONSchema(object, { io: use === 'output' ? use : 'input' }), use, subject),
    validate(value) {
      const parsed = parse(value);
      return parsed.success ? { value: parsed.data } : parsed.error;
    },
  };
}

function validateWith(schema: StandardSchemaV1, value: unknown, subject: string): Validated {
  const result = schema['~standard'].validate(value);
  if (result instanceof Promise) throw new DefinitionError(subject, 'its schema must be synchronous.');
  if (!result.issues) return { value: result.value as Values };
  const keyOf = (step: PropertyKey | StandardSchemaV1.PathSegment): PropertyKey =>
    typeof step === 'object' ? step.key : step;
  return {
    issues: Array.from(result.issues, ({ message, path = [] }) => ({
      message,
      path: Array.from(path, keyOf),
    })),
  };
}

function ofStandard(schema: StandardObject, subject: string): Validator {
  const { jsonSchema, vendor } = schema['~standard'];
  if (!jsonSchema) {
    throw new DefinitionError(
      subject,
      `its ${vendor} schema gives no JSON Schema. For Valibot, wrap it in toStandardJsonSchema() from @valibot/to-json-schema.`,
    );
  }
  return {
    toJson: (use) =>
      converted(
        () => structuredClone(jsonSchema[use === 'output' ? use : 'input']({ target: 'draft-2020-12' })),
        use,
        subject,
      ),
    validate: (value) => validateWith(schema, value, subject),
  };
}

function draftOf({ $schema }: PlainSchema): SchemaDraft {
  const [, draft] = /\bdraft[-/](04|06|07|2019-09)\b/.exec(String($schema)) ?? [];
  return ({ '04': '4', '06': '7', '07': '7', '2019-09': '2019-09' } as const)[draft as '04'] ?? '2020-12';
}

/** Follows a JSON Schema to the letter. It is compiled on first use. */
export function ofPlain(schema: PlainSchema, subject: string): Validator {
  let compiled: PlainValidator | undefined;
  const compile = (): PlainValidator => {
    try {
      // This validator generates no code from a schema, which may be a stranger's. It does write to it.
      return new PlainValidator(structuredClone(schema), draftOf(schema), false);
    } catch (error) {
      throw new DefinitionError(subject, `its JSON Schema cannot be used: ${messageOf(error)}`);
    }
  };
  return {
    toJson: (use) => ({ properties: {}, ...(use === 'input' ? closed(schema) : schema), type: 'object' }),
    validate(value) {
      compiled ??= compile();
      const { valid, errors } = compiled.validate(value);
      return valid ? { value: value as Values } : { issues: issuesOf(errors) };
    },
  };
}

/** The validator of any source. */
export function validatorOf(source: Source, subject: string): Validator {
  if (source instanceof z.ZodObject) return ofZod(source, subject);
  if ('~standard' in source) return ofStandard(source as StandardObject, subject);
  if (source.type === 'object') return ofPlain(source as PlainSchema, subject);
  if (Object.values(source).every((field) => field instanceof z.ZodType))
    return ofZod(z.object(source), subject);
  throw new DefinitionError(
    subject,
    'give zod schemas by name, as in { name: z.string() }, or the schema of one whole object.',
  );
}

/** One source with the fields of both. */
export function merged(first: Source, second: Source, subject: string): Source {
  if (isShape(first) && Object.keys(first).length === 0) return second;
  if (isShape(first) && isShape(second)) return { ...first, ...second };
  if (first instanceof z.ZodObject && isShape(second)) return first.safeExtend(second as never);
  if (isShape(first) && second instanceof z.ZodObject)
    return second.safeExtend({ ...first, ...second.shape });
  throw new DefinitionError(
    subject,
    'only zod fields can be added to another .input(). Give one whole schema.',
  );
}
