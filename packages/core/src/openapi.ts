export type { Operation } from './openapi/operations.ts';
export type { OpenApiOptions, Override } from './openapi/options.ts';
export { openApiTools } from './openapi/tools.ts';
