import type { Migration } from '@askfirst/core';

/** The server's own tables. Add to the end; never change a step that has shipped. */
export const MIGRATIONS: readonly Migration[] = [
  'CREATE TABLE deploy_targets (name TEXT PRIMARY KEY, state TEXT NOT NULL, stamp TEXT NOT NULL)',
  `CREATE TABLE deploy_runs (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    service TEXT NOT NULL,
    environment TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    job TEXT NOT NULL,
    report TEXT NOT NULL,
    cancelled_by TEXT
  )`,
  'CREATE INDEX deploy_runs_by_target ON deploy_runs (project, service, environment, started_at)',
  'CREATE TABLE deploy_probes (target TEXT PRIMARY KEY, result TEXT NOT NULL)',
  `CREATE TABLE deploy_calls (
    target TEXT NOT NULL,
    job TEXT NOT NULL,
    asked_at BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    deployment TEXT,
    PRIMARY KEY (target, job)
  )`,
  // The jobs of earlier deployments are not known, so each stands as its own.
  `INSERT INTO deploy_calls (target, job, asked_at, started_at, deployment)
    SELECT project || '/' || service || '/' || environment, id, started_at, started_at, id FROM deploy_runs`,
  // Stored plans get the fields that they lack. Of two keys in JSON the later counts, so their own values stay.
  `UPDATE askfirst_plans
    SET data = '{"destination":"not recorded","countsAsDeploy":false,"cautions":[],"inputs":{},"badVersions":[],' || substr(data, 2)
    WHERE data LIKE '{%"liveIsRecorded":%'`,
];
