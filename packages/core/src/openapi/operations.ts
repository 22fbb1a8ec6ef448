import { digest, isRecord } from '../text/json.ts';
import type { ApiDocument, OperationObject, ParameterObject } from './document.ts';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace', 'query'];
/** Model providers refuse a longer name, or one with other characters than these. */
const LONGEST_NAME = 64;
const NOT_IN_NAMES = /[^A-Za-z\d_-]+/g;

/** One operation of an API, as `include` and `overrides` see it. */
export interface Operation {
  /** Its `operationId`, or else its method and path, as in `GET /pets/{id}`. */
  readonly id: string;
  /** The name that its tool gets by default. */
  readonly name: string;
  /** In upper case. */
  readonly method: string;
  readonly path: string;
  readonly tags: readonly string[];
  readonly deprecated: boolean;
}

/** An operation with what the document says of it, and of its path. */
export interface Described {
  readonly operation: Operation;
  readonly details: OperationObject;
}

/** Text as the name of a tool or an argument. */
export function asName(text: string): string {
  return text.replace(NOT_IN_NAMES, '_').replace(/^_+|_+$/g, '');
}

/** The operation's own parameter replaces its path's of the same name and place. */
function parametersOf(...lists: (readonly ParameterObject[] | undefined)[]): ParameterObject[] {
  const all = lists.flatMap((list) => list ?? []);
  return [...new Map(all.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter])).values()];
}

/** Every operation of a document. A name depends on no filter, and on no order. */
export function operationsOf(document: ApiDocument): Described[] {
  const found = Object.entries(document.paths ?? {}).flatMap(([path, item]) =>
    Object.entries(path.startsWith('x-') ? {} : { ...item, ...(item?.additionalOperations as object) })
      .filter(([key, value]) => isRecord(value) && (METHODS.includes(key) || /^[A-Z]+$/.test(key)))
      .map(([key, value]) => {
        const own = value as OperationObject;
        const details = {
          ...own,
          parameters: parametersOf(item?.parameters, own.parameters),
          servers: [own.servers, item?.servers, document.servers].find((list) => list?.length) ?? [],
        };
        const name = asName(String(own.operationId ?? '')) || asName(`${key} ${path}`);
        return { method: key.toUpperCase(), path, name, details };
      }),
  );
  const namesakes = Map.groupBy(found, ({ name }) => name);
  return found.map(({ method, path, name, details }) => {
    const isFit = name.length <= LONGEST_NAME && namesakes.get(name)?.length === 1;
    const operation = {
      id: String(details.operationId ?? `${method} ${path}`),
      name: isFit ? name : `${name.slice(0, LONGEST_NAME - 7)}_${digest([method, path]).slice(0, 6)}`,
      method,
      path,
      tags: [details.tags ?? []].flat().map(String),
      deprecated: details.deprecated === true,
    };
    return { operation, details };
  });
}
