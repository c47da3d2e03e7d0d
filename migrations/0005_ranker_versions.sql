-- Rankers of one name, in any case, are its versions.
alter table rankers add version integer;
update rankers set version = numbered.version
from (select id, row_number() over (partition by lower(name) order by id) as version from rankers) as numbered
where rankers.id = numbered.id;
alter table rankers alter version set not null;
create unique index on rankers (lower(name), version);

-- It outlasts the rankers, so that name@version never comes to mean another one.
create table ranker_names (
    name text primary key, -- in lower case
    last_version integer not null
);
insert into ranker_names select lower(name), max(version) from rankers group by lower(name);
