-- A dataset's sends, oldest first, a thousand to a row. They are written and read all at once, and
-- a page of them is found by its position.
create table send_batches (
    dataset_id uuid not null references datasets on delete cascade,
    -- The position of the batch's first send, from 0.
    first integer not null,
    body json not null,
    primary key (dataset_id, first)
);
-- Compressing them would take longer than the rest of an import.
alter table send_batches alter body set storage external;

alter table datasets
    -- What a later export is read with. Where it is null, the columns in `reading` say so.
    add choices json,
    -- Nobody has set min_impressions, so it follows the size of the tests and sends.
    add min_impressions_automatic boolean not null default false;

-- The name and the days by which a later export knows a test, if there is more to them than its key.
alter table packages add origin json;

-- What adding a file changed, for a repeat of the request with the same idempotency key.
create table merges (
    dataset_id uuid not null references datasets on delete cascade,
    idempotency_key text not null,
    changes json not null,
    primary key (dataset_id, idempotency_key)
);

-- Stored audits lack sends and totals. The next reader computes them again.
update datasets set audit = null;
