/** The colours of the light theme. */
export const LIGHT = `
  --page: #f6f7f9; --card: #fff; --ink: #1a1f27; --faint: #566070; --line: #d5dae1;
  --accent: #1c58c4; --on-accent: #fff; --bad: #b3261e; --good: #17692f; --wait: #8a5600;
  --warn: #fff4d6; --added: #dcf7e3; --removed: #ffe3e0;`;

/** The colours of the dark theme. */
export const DARK = `
  --page: #12151a; --card: #1b2028; --ink: #e7eaef; --faint: #a2acba; --line: #39424f;
  --accent: #8ab4ff; --on-accent: #0c1524; --bad: #ff9a91; --good: #7bd795; --wait: #f0bd62;
  --warn: #3a2e10; --added: #15351f; --removed: #44201d;`;

/** The pages' one style sheet. It is inlined, and the content security policy names its hash. */
export const STYLE: string = `
:root { color-scheme: light dark; ${LIGHT} }
@media (prefers-color-scheme: dark) { :root { ${DARK} } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
header, main { max-width: 52rem; margin: 0 auto; padding: .75rem 1rem; }
header, .row { display: flex; flex-wrap: wrap; gap: .5rem .75rem; align-items: center; }
header, nav.row { justify-content: space-between; }
header > a { font-weight: 600; color: inherit; text-decoration: none; }
main { padding-top: 0; }
section { background: var(--card); border: 1px solid var(--line); border-radius: .5rem; padding: 1rem 1.25rem; margin-bottom: 1rem; }
section.narrow { max-width: 26rem; margin: 2rem auto; }
h1, h2 { margin: 0 0 .5rem; line-height: 1.3; }
h1 { font-size: 1.3rem; }
h2 { font-size: 1.05rem; }
p { margin: 0 0 .75rem; }
section > :last-child { margin-bottom: 0; }
a { color: var(--accent); }
[hidden] { display: none; }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
.text, dd, li { white-space: pre-wrap; }
.faint, dt, li::marker { color: var(--faint); }
.status { font-weight: 600; font-size: .9rem; margin-bottom: .25rem; color: var(--bad); }
.status.wait { color: var(--wait); }
.status.good { color: var(--good); }
[role=alert] { border-left: 4px solid var(--bad); padding-left: .75rem; }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: .25rem 1.25rem; margin: .75rem 0; }
dd { margin: 0; min-width: 0; }
@media (max-width: 30rem) { dt:last-of-type, dd:last-of-type { grid-column: 1 / -1; } }
.warning { background: var(--warn); border-left: 4px solid var(--wait); border-radius: .25rem; padding: .5rem .75rem; }
code, ol, pre { font: .875rem/1.6 ui-monospace, monospace; }
ol { max-height: 45vh; overflow: auto; margin: .75rem 0; padding: .5rem .5rem .5rem 6ch; border: 1px solid var(--line); border-radius: .375rem; }
ol.long { padding-left: 10ch; }
ol.whole { max-height: none; }
li[id] { position: relative; scroll-margin-top: 20vh; }
li button, li button.link { min-height: 0; padding-block: .15rem; }
li button.link { margin-left: 1ch; }
button.tick { display: inline-flex; gap: .5rem; align-items: baseline; border: 0; background: none; padding-inline: 0; text-align: start; white-space: inherit; user-select: text; }
button.tick::before { content: '✓' / ''; flex: none; width: 1rem; line-height: 1rem; text-align: center; border-radius: .2rem; background: var(--accent); color: var(--on-accent); }
button.tick.off::before { content: ''; height: 1rem; background: none; border: 1px solid var(--faint); }
.step button.tick { font-weight: 600; }
ol.whole:has(> :only-child) { padding-left: .5rem; list-style: none; }
pre.long { max-height: 45vh; overflow: auto; }
summary { cursor: pointer; padding-block: .6rem; }
details { margin-bottom: .5rem; white-space: normal; }
/* The page moves to an item that was pressed, which can put another button under the second half of a double click. */
main:has(li:target, .step:target) :is([name=tick], [name=decision]) { animation: deaf .5s; }
@keyframes deaf { from, to { pointer-events: none; } }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
@media (pointer: coarse) { li button, li button.link { padding-block: .7rem; } }
pre { margin: .25rem 0 .5rem; padding: .5rem; background: var(--page); border-radius: .375rem; white-space: pre-wrap; }
.diff > span { display: block; }
.added { background: var(--added); color: var(--good); }
.removed { background: var(--removed); color: var(--bad); }
.hunk { color: var(--accent); }
table { border-collapse: collapse; }
td { padding: .15rem 1.25rem .15rem 0; vertical-align: top; }
td time { white-space: nowrap; }
@media (max-width: 30rem) { td time { white-space: normal; } td { display: block; padding-block: 0; } tr + tr td:first-child { padding-top: .5rem; } }
search { margin-bottom: .75rem; }
.tabs { display: flex; flex-wrap: wrap; gap: 0 1rem; margin-bottom: .75rem; border-bottom: 1px solid var(--line); }
.tabs a, .pager a, header > a, a.button { display: inline-flex; align-items: center; min-height: 2.75rem; min-width: 2.75rem; }
.tabs a { color: var(--faint); text-decoration: none; max-width: 100%; }
.tabs [aria-current] { color: inherit; font-weight: 600; box-shadow: 0 2px var(--accent); }
a.button:not(.primary) { border: 1px solid var(--faint); }
a.button { border-radius: .375rem; padding: .5rem 1.1rem; text-decoration: none; }
label { display: block; font-weight: 600; margin-bottom: .25rem; }
input, textarea, button { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--faint); border-radius: .375rem; padding: .5rem .75rem; min-height: 2.75rem; }
input, textarea { width: 100%; margin-bottom: .75rem; }
textarea { display: block; resize: vertical; }
fieldset { min-width: 0; border: 0; padding: 0; margin: 0 0 .75rem; }
legend { font-weight: 600; padding: 0; }
fieldset label { display: flex; gap: .5rem; align-items: center; min-height: 2.75rem; margin: 0; font-weight: 400; }
fieldset input { flex: none; width: auto; min-height: 0; margin: 0; }
.row input { flex: 1; width: 8rem; margin: 0; }
button { cursor: pointer; padding-inline: 1.1rem; }
.primary { background: var(--accent); border-color: var(--accent); color: var(--on-accent); font-weight: 600; }
button.bad { color: var(--bad); border-color: var(--bad); }
header button, button.link { min-width: 2.75rem; border: 0; background: none; color: var(--accent); padding-inline: .25rem; text-decoration: underline; }
`;
