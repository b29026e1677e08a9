-- One SQL for H2 and PostgreSQL. Times are milliseconds since 1970, and days are UTC days since then.
-- There are no foreign keys: each would cost H2 an index, and writers take turns (see counter).

-- The last id given out, by table. Every write first locks the row 'run', so servers that share a
-- database write in turn. 'horizon' is the time before which retention has deleted runs.
CREATE TABLE counter (
  name VARCHAR PRIMARY KEY,
  amount BIGINT NOT NULL
);
INSERT INTO counter VALUES ('run', 0), ('stack', 0), ('part', 0), ('node', 0), ('subject', 0), ('horizon', 0);

CREATE TABLE cluster (
  name VARCHAR PRIMARY KEY,
  made_up BOOLEAN NOT NULL
);

-- The hardware, libraries or settings of a stack, as JSON. Retention goes by the day last used.
CREATE TABLE part (
  id BIGINT PRIMARY KEY,
  digest VARCHAR NOT NULL UNIQUE,
  used INTEGER NOT NULL,
  body VARCHAR NOT NULL
);

CREATE TABLE stack (
  id BIGINT PRIMARY KEY,
  digest VARCHAR NOT NULL UNIQUE,
  used INTEGER NOT NULL,
  hardware BIGINT NOT NULL,
  libraries BIGINT NOT NULL,
  settings BIGINT NOT NULL
);

CREATE TABLE run (
  id BIGINT PRIMARY KEY,
  cluster VARCHAR NOT NULL,
  job BIGINT NOT NULL,
  restart INTEGER NOT NULL,
  uid BIGINT NOT NULL,
  started BIGINT NOT NULL,

  -- What the nodes' hooks say. 'heard' is the nodes that have reported, and null once all have.
  user_name VARCHAR NOT NULL,
  account VARCHAR,
  partition_name VARCHAR,
  sluid VARCHAR,
  slurm_start BIGINT,
  first_prolog BIGINT NOT NULL,
  last_prolog BIGINT NOT NULL,
  epilog BIGINT,
  last_active BIGINT NOT NULL,
  nodes VARCHAR NOT NULL,
  node_count INTEGER NOT NULL,
  heard VARCHAR,

  -- What Slurm says.
  asked BIGINT,
  name VARCHAR,
  state VARCHAR,
  exit_code VARCHAR,
  ended BIGINT,
  array_job BIGINT,
  array_task BIGINT,

  -- JSON: for each step, one entry for each group of equal nodes.
  steps VARCHAR NOT NULL,

  -- Each change raises 'revision'. The rest is of the revision that was last reviewed: JSON of its
  -- diagnosis, and of what it adds to posting and total.
  revision INTEGER NOT NULL,
  reviewed INTEGER DEFAULT 0 NOT NULL,
  review VARCHAR,
  tally VARCHAR
);
CREATE INDEX run_by_job ON run (job);
CREATE INDEX run_by_time ON run (started DESC, job DESC, id DESC);

CREATE TABLE unreviewed (
  run BIGINT PRIMARY KEY
);

-- The index behind every filter: the runs of one week that have a term, within a block of run ids.
CREATE TABLE posting (
  term BIGINT NOT NULL,
  block BIGINT NOT NULL,
  runs BYTEA NOT NULL,
  PRIMARY KEY (term, block)
);

-- What totals are kept of: a component's version, a module, a rule and so on.
CREATE TABLE subject (
  id BIGINT PRIMARY KEY,
  kind VARCHAR NOT NULL,
  name VARCHAR NOT NULL,
  detail VARCHAR NOT NULL,
  UNIQUE (name, kind, detail)
);

-- The runs that had a subject and started within some days: one, or the seven from a Monday. Each run
-- counts in both. 'users' is each user's count of them.
CREATE TABLE total (
  kind VARCHAR NOT NULL,
  days INTEGER NOT NULL,
  first_day INTEGER NOT NULL,
  subject BIGINT NOT NULL,
  cluster VARCHAR NOT NULL,
  jobs BIGINT NOT NULL,
  node_seconds BIGINT NOT NULL,
  completed BIGINT NOT NULL,
  failed BIGINT NOT NULL,
  users BYTEA NOT NULL,
  PRIMARY KEY (kind, days, first_day, subject, cluster)
);

-- 'stack' is its latest host view, which it has had since 'changed', after 'previous'.
CREATE TABLE node (
  id BIGINT PRIMARY KEY,
  cluster VARCHAR NOT NULL,
  name VARCHAR NOT NULL,
  seen BIGINT NOT NULL,
  dropped BIGINT NOT NULL,
  stack BIGINT,
  previous BIGINT,
  changed BIGINT,
  UNIQUE (name, cluster)
);

-- When a node was first and last seen with a host view on a day. No order of arrival changes these.
CREATE TABLE sighting (
  node BIGINT NOT NULL,
  on_day INTEGER NOT NULL,
  stack BIGINT NOT NULL,
  first_seen BIGINT NOT NULL,
  last_seen BIGINT NOT NULL,
  PRIMARY KEY (node, on_day, stack)
);

-- A node's timeline, worked out from its sightings.
CREATE TABLE node_change (
  node BIGINT NOT NULL,
  changed BIGINT NOT NULL,
  stack BIGINT NOT NULL,
  previous BIGINT,
  PRIMARY KEY (node, changed)
);
CREATE INDEX node_change_by_time ON node_change (changed);

-- The run that a user's jobs of one name are compared with.
CREATE TABLE pin (
  uid BIGINT NOT NULL,
  user_name VARCHAR NOT NULL,
  name VARCHAR NOT NULL,
  run BIGINT NOT NULL,
  PRIMARY KEY (uid, user_name, name)
);
