import { printableLines } from '@askfirst/core';
import type { Secrets } from '../process/secrets.ts';
import type { Step } from './records.ts';

const KEPT_OUTPUT = 16_000;

/** A deployment's steps and the end of its output, as they happen. */
export class Transcript {
  readonly steps: Step[] = [];
  /** Goes up with every change. */
  revision = 0;
  readonly #secrets: Secrets;
  #output = '';

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  readonly show = (text: string): void => {
    if (!text) return;
    this.#output = (this.#output + text).slice(-KEPT_OUTPUT);
    this.revision += 1;
  };

  /** Masked once more, because colour codes inside a secret hid it from the first pass. */
  get output(): string {
    const plain = this.#secrets.mask(Bun.stripANSI(this.#output));
    return printableLines(plain.replace(/\r+\n?/g, '\n').toWellFormed());
  }

  async step<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const step: Step = { name, status: 'running' };
    const started = performance.now();
    this.steps.push(step);
    this.revision += 1;
    try {
      const result = await work();
      step.status = 'succeeded';
      return result;
    } catch (error) {
      step.status = 'failed';
      throw error;
    } finally {
      step.ms = Math.round(performance.now() - started);
      if (this.#output && !this.#output.endsWith('\n')) this.show('\n');
      this.revision += 1;
    }
  }
}
