import { ORIGIN } from './chain.ts';
import type { Step } from './migrate.ts';
import { moveUnticksToPlans } from './upgrade-unticks.ts';
import { addMaskedCopies, chainLines } from './upgrades.ts';

const auditTable = (serial: string): string => `
  CREATE TABLE askfirst_audit (
    seq ${serial},
    at BIGINT NOT NULL,
    caller TEXT NOT NULL,
    tool TEXT NOT NULL,
    outcome TEXT NOT NULL,
    summary TEXT NOT NULL,
    plan TEXT,
    args TEXT,
    reason TEXT,
    approved_via TEXT,
    approved_by TEXT
  )`;

const runsTable = (key: string): string => `
  CREATE TABLE askfirst_runs (
    line ${key} PRIMARY KEY, plan TEXT, targets TEXT, alone INTEGER NOT NULL, runner TEXT, beat_at BIGINT, started_at BIGINT NOT NULL
  )`;

const endedIndex = (columns: string): string =>
  `CREATE INDEX askfirst_plans_ended ON askfirst_plans (${columns}) WHERE ended_at IS NOT NULL`;

const searchDecisions = (day: string): string => `
  UPDATE askfirst_plans
  SET search = search || ' ' || lower(CASE WHEN status = 'rejected' THEN COALESCE(substr(result, 13, 100), '') ELSE COALESCE(approved_by, '') END) || ' ' || ${day}
  WHERE COALESCE(decided_at, ended_at) IS NOT NULL`;

const addColumns = (table: string, ...columns: string[]): string =>
  columns.map((column) => `ALTER TABLE ${table} ADD COLUMN ${column};`).join('\n');

/** Core's own tables. Users' stores have run these steps: add to the end, and never change one. */
export const CORE_MIGRATIONS: readonly Step[] = [
  `CREATE TABLE askfirst_secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
   CREATE TABLE askfirst_plans (
     id TEXT PRIMARY KEY,
     tool TEXT NOT NULL,
     owner TEXT NOT NULL,
     status TEXT NOT NULL,
     options TEXT NOT NULL,
     args TEXT NOT NULL,
     parsed TEXT NOT NULL,
     data TEXT,
     item_count BIGINT NOT NULL DEFAULT 0,
     digest TEXT,
     terms TEXT,
     reason TEXT,
     approved_via TEXT,
     approved_by TEXT,
     result TEXT,
     created_at BIGINT NOT NULL,
     expires_at BIGINT NOT NULL
   );
   CREATE INDEX askfirst_plans_digest ON askfirst_plans (digest);
   CREATE INDEX askfirst_plans_expiry ON askfirst_plans (expires_at);
   CREATE TABLE askfirst_plan_pages (
     plan TEXT NOT NULL REFERENCES askfirst_plans (id) ON DELETE CASCADE,
     page BIGINT NOT NULL,
     items TEXT NOT NULL,
     PRIMARY KEY (plan, page)
   )`,
  { sqlite: auditTable('INTEGER PRIMARY KEY'), postgres: auditTable('BIGSERIAL PRIMARY KEY') },
  `CREATE TABLE askfirst_approvers (folded TEXT PRIMARY KEY, name TEXT NOT NULL, hash TEXT NOT NULL);
   CREATE TABLE askfirst_sign_ins (
     digest TEXT PRIMARY KEY,
     approver TEXT NOT NULL REFERENCES askfirst_approvers (folded) ON DELETE CASCADE,
     expires_at BIGINT NOT NULL
   );
   CREATE TABLE askfirst_tries (name TEXT PRIMARY KEY, tries INTEGER NOT NULL, expires_at BIGINT NOT NULL)`,
  `${addColumns('askfirst_audit', 'plan_status TEXT', 'details TEXT', 'hash TEXT')}
   CREATE INDEX askfirst_audit_plan ON askfirst_audit (plan);
   CREATE TABLE askfirst_audit_head (seq BIGINT NOT NULL, hash TEXT NOT NULL);
   INSERT INTO askfirst_audit_head VALUES (${ORIGIN.seq}, '${ORIGIN.hash}');
   ${addColumns(
     'askfirst_plans',
     'caller TEXT',
     'tool_version TEXT',
     'call_digest TEXT',
     'shown TEXT',
     'asked_reason TEXT',
     'search TEXT',
     'starts TEXT',
     'held TEXT',
     'approver_groups TEXT',
     'left_out TEXT',
     'runner TEXT',
     'beat_at BIGINT',
     'stop INTEGER NOT NULL DEFAULT 0',
     'partial INTEGER NOT NULL DEFAULT 0',
     'reply TEXT',
     'collected INTEGER NOT NULL DEFAULT 1',
     'decided_at BIGINT',
     'started_at BIGINT',
     'ended_at BIGINT',
     'archive_at BIGINT',
   )}
   UPDATE askfirst_plans SET started_at = created_at WHERE status IN ('running', 'succeeded', 'failed');
   UPDATE askfirst_plans SET ended_at = created_at, archive_at = expires_at
   WHERE status IN ('declined', 'rejected', 'succeeded', 'failed');
   UPDATE askfirst_plans SET search = lower(id || ' ' || tool || ' ' || owner);
   UPDATE askfirst_plans SET asked_reason = reason WHERE approved_via IS NULL;
   DROP INDEX askfirst_plans_expiry;
   CREATE INDEX askfirst_plans_status ON askfirst_plans (status, expires_at);
   CREATE INDEX askfirst_plans_call ON askfirst_plans (call_digest) WHERE call_digest IS NOT NULL;
   CREATE INDEX askfirst_plans_archive ON askfirst_plans (archive_at) WHERE archive_at IS NOT NULL;
   CREATE TABLE askfirst_tasks (
     id TEXT PRIMARY KEY,
     owner TEXT NOT NULL,
     tool TEXT NOT NULL,
     status TEXT NOT NULL,
     message TEXT,
     plan TEXT,
     job TEXT,
     result TEXT,
     runner TEXT,
     beat_at BIGINT,
     stop INTEGER NOT NULL DEFAULT 0,
     created_at BIGINT NOT NULL,
     updated_at BIGINT NOT NULL,
     expires_at BIGINT NOT NULL
   );
   CREATE INDEX askfirst_tasks_expiry ON askfirst_tasks (expires_at);
   CREATE TABLE askfirst_members (digest TEXT PRIMARY KEY, name TEXT NOT NULL, member_of TEXT NOT NULL, expires_at BIGINT NOT NULL);
   CREATE TABLE askfirst_drafts (
     plan TEXT NOT NULL REFERENCES askfirst_plans (id) ON DELETE CASCADE,
     author TEXT NOT NULL,
     draft TEXT NOT NULL,
     expires_at BIGINT NOT NULL,
     PRIMARY KEY (plan, author)
   );
   CREATE TABLE askfirst_outbox (destination TEXT PRIMARY KEY, seq BIGINT NOT NULL, tries INTEGER NOT NULL, next_at BIGINT NOT NULL)`,
  // With `search` in the index, searching history reads no whole rows. PostgreSQL limits an entry's length.
  { sqlite: endedIndex('ended_at, id, search'), postgres: endedIndex('ended_at, id') },
  (transaction) => chainLines(transaction).then(() => addMaskedCopies(transaction)),
  moveUnticksToPlans,
  { sqlite: runsTable('INTEGER'), postgres: runsTable('BIGINT') },
  `INSERT INTO askfirst_runs
   SELECT -ROW_NUMBER() OVER (), id, NULL, 0, runner, beat_at, started_at FROM askfirst_plans WHERE status = 'running';
   ALTER TABLE askfirst_plans DROP COLUMN runner;
   ALTER TABLE askfirst_plans DROP COLUMN beat_at;
   ALTER TABLE askfirst_plans ADD COLUMN targets TEXT`,
  `ALTER TABLE askfirst_plans ADD COLUMN offer TEXT;
   CREATE TABLE askfirst_grants (
     id TEXT PRIMARY KEY,
     owner TEXT NOT NULL,
     session TEXT NOT NULL,
     process TEXT NOT NULL,
     tool TEXT NOT NULL,
     options TEXT NOT NULL,
     reach TEXT NOT NULL,
     scope TEXT NOT NULL,
     plan TEXT NOT NULL,
     approved_by TEXT NOT NULL,
     created_at BIGINT NOT NULL,
     expires_at BIGINT NOT NULL
   );
   CREATE INDEX askfirst_grants_session ON askfirst_grants (session, tool)`,
  `CREATE TABLE askfirst_undo (
     line BIGINT PRIMARY KEY, status TEXT NOT NULL, undo_line BIGINT, kept TEXT, launch TEXT NOT NULL,
     finished INTEGER NOT NULL DEFAULT 0
   )`,
  `CREATE TABLE askfirst_bindings (folded TEXT PRIMARY KEY, name TEXT NOT NULL, callers TEXT NOT NULL);
   CREATE TABLE askfirst_passes (
     digest TEXT PRIMARY KEY,
     approver TEXT NOT NULL REFERENCES askfirst_approvers (folded) ON DELETE CASCADE,
     expires_at BIGINT NOT NULL
   );
   ALTER TABLE askfirst_members ADD COLUMN callers TEXT;
   ALTER TABLE askfirst_plans ADD COLUMN approver_callers TEXT`,
  `${addColumns('askfirst_plans', 'masked_by TEXT', 'unmasked_reasons TEXT')}
   CREATE INDEX askfirst_plans_unmasked ON askfirst_plans (masked_by) WHERE unmasked_reasons IS NOT NULL`,
  `${addColumns('askfirst_plans', 'session TEXT', 'variants TEXT', 'runs_after TEXT')}
   CREATE INDEX askfirst_plans_session ON askfirst_plans (session) WHERE session IS NOT NULL;
   CREATE TABLE askfirst_sessions (
     id TEXT PRIMARY KEY,
     owner TEXT NOT NULL,
     project TEXT,
     program TEXT,
     first_line BIGINT NOT NULL,
     started_at BIGINT NOT NULL,
     last_at BIGINT NOT NULL
   );
   CREATE INDEX askfirst_sessions_last ON askfirst_sessions (last_at)`,
  {
    sqlite: searchDecisions("date(COALESCE(decided_at, ended_at) / 1000, 'unixepoch')"),
    postgres: searchDecisions(
      "to_char(to_timestamp(COALESCE(decided_at, ended_at) / 1000) AT TIME ZONE 'UTC', 'YYYY-MM-DD')",
    ),
  },
  // Most lines have no plan, and so need not write to the index.
  `DROP INDEX askfirst_audit_plan;
   CREATE INDEX askfirst_audit_plan ON askfirst_audit (plan) WHERE plan IS NOT NULL`,
];
