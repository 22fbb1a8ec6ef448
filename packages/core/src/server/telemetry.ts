import { context, propagation, type Span, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import {
  AlwaysOffSampler,
  AlwaysOnSampler,
  BatchSpanProcessor,
  ParentBasedSampler,
  type ReadableSpan,
  type Sampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from '@opentelemetry/sdk-trace';
import type { Outcome } from '../define/middleware.ts';
import type { Tracing } from '../registry/runtime.ts';
import type { ServerState } from './state.ts';

const OUTCOME = 'askfirst.outcome';
/** Clients kill a stdio server soon after they have done with it, so spans cannot wait for long. */
const EXPORT_EVERY_MS = 500;
const LAST_EXPORT_MS = 2000;
/** A person's decision, or the wait for one, is no fault. */
const NOT_ERRORS: readonly unknown[] = ['waiting', 'approved', 'declined', 'rejected', 'withdrawn'];

function outcomeName(outcome: Outcome): string {
  const status = outcome.status === 'refused' ? outcome.error.outcome?.status : undefined;
  return NOT_ERRORS.includes(status) ? String(status) : outcome.status;
}

/**
 * A span as it may leave. The SDK takes every `isError` result for an error. Messages and exceptions
 * can quote arguments and secrets, so only the kind of an error is kept.
 */
function cleaned(span: ReadableSpan): ReadableSpan {
  const { 'error.type': errorType, 'mcp.resource.uri': _uri, ...attributes } = span.attributes;
  const isError = span.status.code === SpanStatusCode.ERROR && !NOT_ERRORS.includes(attributes[OUTCOME]);
  return Object.create(span, {
    attributes: { value: isError ? { ...attributes, 'error.type': errorType ?? '_OTHER' } : attributes },
    status: { value: { code: isError ? SpanStatusCode.ERROR : SpanStatusCode.UNSET } },
    events: { value: [] },
  }) as ReadableSpan;
}

function exporter(): SpanExporter {
  const { OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: own, OTEL_EXPORTER_OTLP_PROTOCOL: general } = process.env;
  const protocol = own || general || 'http/protobuf';
  if (!protocol.startsWith('http/'))
    console.error(`Spans cannot be sent by ${protocol}, so they go by http/protobuf.`);
  const otlp = protocol === 'http/json' ? new JsonExporter() : new ProtobufExporter();
  let failing = false;
  return {
    export: (spans, done) =>
      otlp.export(spans.map(cleaned), (result) => {
        if (result.error && !failing) console.error(`Spans cannot be exported: ${result.error.message}`);
        failing = result.error !== undefined;
        done(result);
      }),
    shutdown: () => otlp.shutdown(),
  };
}

/** The sampler that `OTEL_TRACES_SAMPLER` names. The SDK leaves that variable to its larger package for Node. */
function sampler(): Sampler {
  const name = process.env.OTEL_TRACES_SAMPLER?.trim().toLowerCase() || 'parentbased_always_on';
  const ratio = Number(process.env.OTEL_TRACES_SAMPLER_ARG?.trim() || 1);
  const root = new Map<string, Sampler | false>([
    ['always_on', new AlwaysOnSampler()],
    ['always_off', new AlwaysOffSampler()],
    ['traceidratio', ratio >= 0 && ratio <= 1 && new TraceIdRatioBasedSampler(ratio)],
  ]).get(name.replace(/^parentbased_/, ''));
  if (root) return name.startsWith('parentbased_') ? new ParentBasedSampler({ root }) : root;
  console.error(
    'OTEL_TRACES_SAMPLER is ignored. It takes always_on, always_off or traceidratio, each also with parentbased_ ' +
      'before it, and OTEL_TRACES_SAMPLER_ARG takes a ratio from 0 to 1.',
  );
  return new ParentBasedSampler({ root: new AlwaysOnSampler() });
}

let provider: TracerProvider | undefined;

/** One provider serves a process. If the program around the server has registered its own, that one gets the spans. */
function register(name: string, version: string): TracerProvider {
  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': name, 'service.version': version }))
    .merge(detectResources({ detectors: [envDetector] }));
  const made = new TracerProvider({
    resource,
    sampler: sampler(),
    spanProcessors: [new BatchSpanProcessor({ exporter: exporter(), scheduledDelayMillis: EXPORT_EVERY_MS })],
  });
  trace.setGlobalTracerProvider(made);
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  return made;
}

function inSpan<T>(
  name: string,
  attributes: Record<string, string | undefined>,
  root: boolean,
  work: (span: Span) => Promise<T>,
): Promise<T> {
  return trace.getTracer('askfirst').startActiveSpan(name, { attributes, root }, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      span
        .setStatus({ code: SpanStatusCode.ERROR })
        .setAttribute('error.type', (error as Error)?.name ?? '_OTHER');
      throw error;
    } finally {
      span.end();
    }
  });
}

/** Exports the spans of the MCP conventions, with children for `.plan()` and `.apply()`. */
export function startTracing({ definition, services, cleanUps }: ServerState): Tracing | undefined {
  if (process.env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || process.env.OTEL_TRACES_EXPORTER === 'none')
    return undefined;
  provider ??= register(definition.name, definition.version);
  cleanUps.push(() => Promise.race([provider?.forceFlush().catch(() => {}), Bun.sleep(LAST_EXPORT_MS)]));
  services.traced = (step, tool, plan, work) =>
    inSpan(`${step} ${tool}`, { 'gen_ai.tool.name': tool, 'askfirst.plan': plan }, false, work);
  return {
    note: (outcome) => void trace.getActiveSpan()?.setAttribute(OUTCOME, outcomeName(outcome)),
    background: (tool, work) =>
      inSpan(
        `tools/call ${tool}`,
        { 'mcp.method.name': 'tools/call', 'gen_ai.tool.name': tool },
        true,
        async (span) => {
          const outcome = await work();
          span.setAttribute(OUTCOME, outcomeName(outcome));
          if ('error' in outcome)
            span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', 'tool_error');
          return outcome;
        },
      ),
  };
}
