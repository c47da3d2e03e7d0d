-- Ids are UUIDv7, so id order is creation order and lists page by id.
-- Documents are json rather than jsonb: they are read whole, and json is cheaper to write.

create table datasets (
    id uuid primary key,
    name text not null,
    min_impressions bigint not null,
    reading json not null,
    -- A change of packages raises the revision and clears the hash and the audit, which the next
    -- reader computes again. Adding a package therefore costs the same in a dataset of any size.
    revision bigint not null default 0,
    content_hash text,
    audit json,
    created_at timestamptz not null default now()
);
create index on datasets (content_hash);

create table packages (
    id uuid primary key,
    dataset_id uuid not null references datasets on delete cascade,
    key text collate "C" not null,
    body json not null,
    constraint package_key_unique unique (dataset_id, key)
);
create index on packages (dataset_id, id);

create table panels (
    id uuid primary key,
    name text not null,
    version integer not null,
    personas json not null,
    unique (name, version)
);

-- A job holds its own copy of everything it ran on, and outlives its dataset.
create table jobs (
    id uuid primary key,
    kind text not null check (kind in ('evaluation', 'ranking', 'training')),
    status text not null default 'queued'
        check (status in ('queued', 'running', 'paused', 'succeeded', 'failed', 'cancelled')),
    reason json,
    dataset_id uuid,
    spec json not null,
    -- Copied from the spec, to search by.
    predictor_kinds text[] not null,
    models text[] not null,

    -- Totals are kept here so that status never counts observations.
    total bigint not null,
    done bigint not null default 0,
    failed bigint not null default 0,
    reused bigint not null default 0,
    calls bigint not null default 0,
    retries bigint not null default 0,
    input_tokens bigint not null default 0,
    output_tokens bigint not null default 0,
    cost_nanos bigint not null default 0,
    -- What lost replies and dead workers may have spent. It counts against the caps.
    unconfirmed_nanos bigint not null default 0,
    unconfirmed_calls bigint not null default 0,
    max_cost_nanos bigint not null,
    max_calls bigint,
    -- Each entry is a predictor's index, a colon, and a model version that answered it.
    model_versions text[] not null default '{}',
    -- The metrics of a finished evaluation, once someone has listed them.
    results json,

    created_at timestamptz not null default now(),
    running_since timestamptz,
    settled_before bigint not null default 0,
    finished_at timestamptz,
    check ((finished_at is not null) = (status in ('succeeded', 'failed', 'cancelled')))
);
create index on jobs (id) where status in ('queued', 'running');
create index on jobs (kind, id);
create index on jobs (dataset_id, id);

create table job_packages (
    job_id uuid not null references jobs on delete cascade,
    position integer not null,
    body json not null,
    primary key (job_id, position)
);

-- One process's hold on part of a job, and on part of its budget. Every write by a worker names
-- its lease, and each new attempt has a new one, so a worker that lost its lease can write nothing.
create table leases (
    id uuid primary key,
    job_id uuid not null references jobs on delete cascade,
    expires_at timestamptz not null,
    -- The last report that was applied, so that one sent twice counts once.
    sequence bigint not null default 0,
    reserved_nanos bigint not null default 0,
    reserved_calls bigint not null default 0
);
create index on leases (job_id);

-- Only unfinished work: a task is deleted when it is done.
create table tasks (
    job_id uuid not null references jobs on delete cascade,
    id integer not null,
    asks_model boolean not null,
    predictor smallint not null,
    package integer not null,
    package_count integer not null,
    variant smallint not null,
    -- For a ranker: the heads that never saw each package's story, as bits.
    heads bigint[],
    attempts integer not null default 0,
    lease_id uuid references leases on delete set null,
    primary key (job_id, asks_model, id)
);
create index on tasks (lease_id) where lease_id is not null;

-- The record from which every figure follows. It has no foreign key, which would cost a look-up
-- for each paid call; writers hold the job's row lock instead.
create table observations (
    job_id uuid not null,
    package integer not null,
    predictor smallint not null,
    variant smallint not null,
    persona smallint not null,
    draw smallint not null,
    attempt smallint not null,
    score double precision,
    flaw text,
    model text,
    model_version text,
    -- Null when it was not sent.
    seed integer,
    temperature double precision,
    reply text,
    input_tokens integer not null,
    output_tokens integer not null,
    cost_nanos bigint not null,
    latency_ms integer not null,
    reused boolean not null,
    -- Set on usable answers that were paid for here, which later jobs may take. Only the subject
    -- is indexed: all draws about a text share it, so the index stays small.
    subject bigint,
    request_key uuid,
    primary key (job_id, package, predictor, variant, persona, draw, attempt),
    check ((score is null) <> (flaw is null))
);
create index on observations (subject) where subject is not null;

-- Pace and cool-down for each provider, shared by all processes. A crash may forget them.
create unlogged table provider_gates (
    provider text primary key,
    next_call_at timestamptz not null default '-infinity',
    cool_until timestamptz not null default '-infinity'
);

create table rankers (
    id uuid primary key,
    name text not null,
    dataset_id uuid not null,
    job_id uuid references jobs on delete set null,
    -- All three are null until training has succeeded.
    file bytea,
    hash text,
    validity json,
    created_at timestamptz not null default now()
);
create index on rankers (job_id);

create table rankings (
    id uuid primary key,
    job_id uuid references jobs on delete cascade,
    -- What a model-backed ranking needs to turn its job's scores into a result.
    pending json,
    result json,
    created_at timestamptz not null default now(),
    check ((pending is null) <> (result is null))
);
create index on rankings (job_id) where job_id is not null;

create table idempotency_keys (
    key text primary key,
    request_hash bytea not null,
    resource_id uuid not null
);

create table api_keys (
    id uuid primary key,
    name text not null,
    hash bytea not null unique,
    read_only boolean not null,
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);
