create table experiments (
    id uuid primary key,
    test_id text,
    -- Where the finished test goes, and what it became there.
    dataset_id uuid references datasets on delete set null,
    package_id uuid,
    -- Frozen at the start: the predictor, and what it said.
    origin json not null,
    prediction json not null,
    texts text[] not null,
    ended_by text check (ended_by in ('evidence', 'small_gain', 'stop')),
    winner integer,
    created_at timestamptz not null,
    finished_at timestamptz,
    check ((ended_by is null) = (winner is null) and (ended_by is null) = (finished_at is null)),
    constraint experiment_test_id_unique unique (dataset_id, test_id)
);
create index on experiments (test_id, id) where test_id is not null;
create index on experiments (dataset_id, id);

create trigger delete_idempotency_keys after delete on experiments
    referencing old table as deleted for each statement execute function delete_idempotency_keys();

-- A row for each stretch in which the shares stayed the same. Its arrays are by variant. Writers
-- hold the experiment's row lock. The room left on each page keeps their updates off the index.
create table experiment_periods (
    experiment_id uuid not null references experiments on delete cascade,
    period integer not null,
    shares double precision[] not null,
    impressions bigint[] not null,
    clicks bigint[] not null,
    primary key (experiment_id, period)
) with (fillfactor = 50);
