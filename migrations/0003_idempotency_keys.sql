-- An idempotency key is deleted with what it created, so that a repeat then creates it anew.

delete from idempotency_keys
where not exists (select from datasets where id = resource_id)
  and not exists (select from packages where id = resource_id)
  and not exists (select from panels where id = resource_id)
  and not exists (select from jobs where id = resource_id)
  and not exists (select from rankers where id = resource_id)
  and not exists (select from rankings where id = resource_id);

create index on idempotency_keys (resource_id);

-- Every table of resources attaches this as below, and needs a column `id`. It also runs for a
-- cascade, and once for each statement rather than each row, since a dataset can have a million.
create or replace function delete_idempotency_keys() returns trigger language plpgsql as $$
begin
    delete from idempotency_keys where resource_id = any (array(select id from deleted));
    return null;
end
$$;

create trigger delete_idempotency_keys after delete on datasets
    referencing old table as deleted for each statement execute function delete_idempotency_keys();
create trigger delete_idempotency_keys after delete on packages
    referencing old table as deleted for each statement execute function delete_idempotency_keys();
create trigger delete_idempotency_keys after delete on panels
    referencing old table as deleted for each statement execute function delete_idempotency_keys();
create trigger delete_idempotency_keys after delete on jobs
    referencing old table as deleted for each statement execute function delete_idempotency_keys();
create trigger delete_idempotency_keys after delete on rankers
    referencing old table as deleted for each statement execute function delete_idempotency_keys();
create trigger delete_idempotency_keys after delete on rankings
    referencing old table as deleted for each statement execute function delete_idempotency_keys();
