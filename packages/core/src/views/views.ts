import type { ResourceContent } from '../define/content.ts';
import type { User } from '../define/context.ts';
import { VIEW_TYPE } from '../define/view.ts';
import { allows, type ToolEntry } from '../registry/registry.ts';
import type { Runtime, Views } from '../registry/runtime.ts';
import type { Values } from '../schema/fields.ts';
import { loadPage, whyMissing } from './page.ts';
import { planTools } from './plan-tools.tsx';

const PLAN_URI = 'ui://askfirst/plan';
const TOOLS_URI = 'ui://askfirst/tools/';
const PLAN_PAGE = new URL('../browser/plan.html', import.meta.url);

/** Empty lists let the page reach no host at all. */
const POLICY = { csp: { connectDomains: [], resourceDomains: [] }, prefersBorder: true };

/** What a tool's page is told of the tool, as `data-` attributes of its root. */
function withTool(page: string, { tool, scope }: ToolEntry): string {
  return new HTMLRewriter()
    .on('html', {
      element(root) {
        // The page calls its server's tools by their own names, which have a prefix where it is mounted.
        root.setAttribute('data-prefix', scope.prefix);
        if (tool.result) root.setAttribute('data-has-value', '');
        if (tool.effect === 'read-only') root.setAttribute('data-reader', tool.name);
      },
    })
    .transform(page);
}

/** What a server offers to clients that show views. */
export function viewsOf(runtime: Runtime): Views {
  const { registry, scope } = runtime;
  const pages = new Map<string, Promise<string>>();
  const reported = new Set<string>();
  const tools = planTools(runtime).map(
    (tool): ToolEntry => ({ ...scope, scope, order: 0, rules: [], since: 0, tool }),
  );

  /** A client shows an error in place of the result if it cannot read a view, so a missing one is not named. */
  function uriOf({ tool }: ToolEntry): string | undefined {
    const source = tool.draft.view ?? (tool.effect === 'destructive' ? PLAN_PAGE : undefined);
    // Another server's tool keeps its own view.
    if (
      !source ||
      (!tool.draft.view && tool.draft.verbatim && /"ui:\/\//.test(JSON.stringify(tool.listing._meta)))
    )
      return undefined;
    const why = whyMissing(source);
    if (!why) return tool.draft.view ? TOOLS_URI + tool.name : PLAN_URI;
    if (!reported.has(why)) console.error(why);
    reported.add(why);
    return undefined;
  }

  function listingOf(entry: ToolEntry): Values {
    const { listing } = entry.tool;
    const resourceUri = uriOf(entry);
    if (!resourceUri) return listing;
    // ChatGPT has a key of its own, by which another page could take this one's place.
    const { 'openai/outputTemplate': _other, ...meta } = (listing._meta ?? {}) as Values & { ui?: object };
    // Hosts from before the nested key read the flat one.
    return {
      ...listing,
      _meta: { ...meta, ui: { ...meta.ui, resourceUri }, 'ui/resourceUri': resourceUri },
    };
  }

  function pageAt(source: URL): Promise<string> {
    const page = pages.get(source.href) ?? loadPage(source);
    pages.set(source.href, page);
    page.catch(() => pages.delete(source.href));
    return page;
  }

  async function textAt(uri: string, user: User): Promise<string | undefined> {
    if (uri === PLAN_URI) return pageAt(PLAN_PAGE);
    const entry = uri.startsWith(TOOLS_URI) ? registry.tool(uri.slice(TOOLS_URI.length)) : undefined;
    if (!entry?.tool.draft.view || !allows(entry, user)) return undefined;
    return withTool(await pageAt(entry.tool.draft.view), entry);
  }

  return {
    listingOf,
    tools,
    list: (user) =>
      Array.from(new Set(registry.tools(user).flatMap((entry) => uriOf(entry) ?? [])), (uri) => ({
        uri,
        name: `${uri.slice(uri.lastIndexOf('/') + 1)} view`,
        mimeType: VIEW_TYPE,
        _meta: { ui: POLICY },
      })),
    async read(uri, user): Promise<ResourceContent | undefined> {
      const text = await textAt(uri, user);
      return text === undefined ? undefined : { uri, mimeType: VIEW_TYPE, text, _meta: { ui: POLICY } };
    },
  };
}
