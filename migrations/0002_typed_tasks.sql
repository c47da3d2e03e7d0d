-- A task has a kind and a payload of that kind.
alter table tasks
    add kind text check (kind in ('ask', 'score', 'train', 'complete')),
    add payload json,
    -- Stands for what an 'ask' task would pay for. Null where answers are not to be shared.
    add question bigint,
    -- How often its holder died. Unlike attempts, it leaves out pauses and orderly shutdowns.
    add losses integer not null default 0;

update tasks
set kind = case when asks_model then 'ask' when jobs.kind = 'training' then 'train' else 'score' end,
    payload = case
        when asks_model then json_build_object(
            'kind', 'ask', 'predictor', predictor, 'package', package, 'variant', variant)
        when jobs.kind = 'training' then json_build_object(
            'kind', 'train',
            'packages', json_build_object('start', package, 'end', package + package_count))
        else json_build_object(
            'kind', 'score', 'predictor', predictor, 'heads', heads,
            'packages', json_build_object('start', package, 'end', package + package_count))
    end
from jobs where jobs.id = job_id;

-- `package` stays: the first package of the first unfinished task is where partial results end.
alter table tasks
    drop constraint tasks_pkey,
    drop asks_model, drop predictor, drop package_count, drop variant, drop heads,
    alter kind set not null,
    alter payload set not null,
    add primary key (job_id, kind, id);
-- Two jobs never work on one question at once, so the second finds the answers of the first.
create unique index one_holder_of_a_question on tasks (question)
    where lease_id is not null and question is not null;

alter table leases
    add kind text not null default 'ask',
    -- Why its holder is making no progress.
    add waiting json;
alter table leases alter kind drop default;

-- A ranking is completed by its job's last task, and has that job's status.
with unread as (
    update jobs set status = 'queued', finished_at = null
    from rankings where rankings.job_id = jobs.id and pending is not null and status = 'succeeded'
    returning jobs.id)
insert into tasks (job_id, id, package, kind, payload)
select id, 0, 0, 'complete', '{"kind": "complete"}' from unread;

update jobs set status = 'failed', reason = rankings.result -> 'reason'
from rankings where rankings.job_id = jobs.id and rankings.result ->> 'status' = 'failed';

alter table jobs
    -- What happened to the job that its spec does not show.
    add warnings text[] not null default '{}',
    -- By predictor: the most tokens of any reply that was billed beyond its cap.
    add overruns jsonb not null default '{}',
    add versions jsonb not null default '[]';
update jobs set versions = (
    select jsonb_agg(jsonb_build_object(
        'predictor', split_part(entry, ':', 1)::int,
        'version', substr(entry, strpos(entry, ':') + 1)))
    from unnest(model_versions) as entry)
where model_versions <> '{}';
alter table jobs drop model_versions;
alter table jobs rename versions to model_versions;

-- The whole body of an unusable reply.
alter table observations add raw_reply text;

-- The keys of the answers stored so far include the token cap, and cannot be computed again here.
-- These are the model settings that they were made from, so that they can still be found.
create table capped_answer_settings (
    name text not null,
    model json not null
);
insert into capped_answer_settings
select name, model::json from (
    select distinct predictor -> 'model' ->> 'name' as name, (predictor -> 'model')::text as model
    from jobs, json_array_elements(spec -> 'predictors') as predictor
    where predictor -> 'model' is not null and calls > 0) as used;
create index on capped_answer_settings (name);
