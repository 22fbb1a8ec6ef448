import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { shorten, ToolError } from '@askfirst/core';
import { Repository } from '../versions/repository.ts';
import { parseConfig } from './parse.ts';
import type { Services, Settings } from './schema.ts';

/** deploy.yaml, as it was when it was read. */
export interface Config {
  readonly dir: string;
  readonly digest: string;
  readonly services: Services;
}

/** One environment of one service: all that is needed to deploy there, as plain data. */
export interface Target {
  /** Keeps apart the records of projects whose services have the same names. */
  readonly project: string;
  /** The config's folder, in which commands run. */
  readonly dir: string;
  readonly service: string;
  readonly environment: string;
  readonly settings: Settings;
}

const digestOf = (text: string): string => Bun.SHA256.hash(text, 'hex').slice(0, 24);

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new ToolError(
      code === 'ENOENT'
        ? `There is no config at ${file}. Run \`safe-deploy init\` in the project's folder to write one, or start the server with --config FILE.`
        : `${file} cannot be read (${message}). Give --config a readable YAML file.`,
      { status: 'no_config' },
    );
  }
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding as Bun.Encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

/** A call reads the config several times, and parsing is what takes the time. */
let lastRead: Config | undefined;

/** Reads the config anew, so that an edit needs no restart. */
export function loadConfig(file: string): Config {
  const text = readText(file);
  const dir = realpathSync(dirname(file));
  const digest = digestOf(`${dir}\n${text}`);
  if (lastRead?.digest !== digest) lastRead = { dir, digest, services: parseConfig(text, file) };
  return lastRead;
}

function pick<Value>(from: Readonly<Record<string, Value>>, name: string, kind: string, of = ''): Value {
  const found = Object.hasOwn(from, name) ? from[name] : undefined;
  if (found) return found;
  throw new ToolError(
    `There is no ${kind} ${JSON.stringify(shorten(name, 70))}${of}. Use one of: ${Object.keys(from).join(', ')}.`,
    { status: `unknown_${kind}` },
  );
}

/** A service's environments. An unknown service gets the list. */
export function environmentsOf(config: Config, service: string): Readonly<Record<string, Settings>> {
  return pick(config.services, service, 'service').environments;
}

/**
 * Names a config the same way from every clone of its repository, so that they share a lock. With no
 * remote its folder will do, except between machines, on which that may differ.
 */
export async function projectOf(file: string, betweenMachines: boolean): Promise<string> {
  const dir = realpathSync(dirname(file));
  const origin = await new Repository(dir).origin();
  return digestOf(`${origin ?? (betweenMachines ? '' : dir)}\n${basename(file)}`);
}

/** One target of a config. An unknown name gets the list. */
export function targetOf(config: Config, project: string, service: string, environment: string): Target {
  const settings = pick(environmentsOf(config, service), environment, 'environment', ` for ${service}`);
  return { project, dir: config.dir, service, environment, settings };
}

/** Every target of a config. */
export function targetsOf(config: Config, project: string): Target[] {
  return Object.entries(config.services).flatMap(([service, { environments }]) =>
    Object.keys(environments).map((environment) => targetOf(config, project, service, environment)),
  );
}

/** The targets with these names. One that is left out stands for all, and an unknown one gets the list. */
export function selectTargets(
  config: Config,
  project: string,
  {
    service,
    environment,
  }: { readonly service?: string | undefined; readonly environment?: string | undefined },
): Target[] {
  if (service !== undefined) environmentsOf(config, service);
  const all = targetsOf(config, project).filter((target) => target.service === (service ?? target.service));
  if (environment === undefined) return all;
  pick(Object.fromEntries(all.map((target) => [target.environment, target])), environment, 'environment');
  return all.filter((target) => target.environment === environment);
}

/** A target's name in the server's store. */
export function keyOf({ project, service, environment }: Target): string {
  return `${project}/${service}/${environment}`;
}
