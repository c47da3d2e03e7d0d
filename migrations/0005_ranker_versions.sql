-- Rankers of one name are its versions.
alter table rankers add version integer;
update rankers set version = numbered.version
from (select id, row_number() over (partition by name order by id) as version from rankers) as numbered
where rankers.id = numbered.id;
alter table rankers alter version set not null, add unique (name, version);

-- It outlasts the rankers, so that name@version never comes to mean another one.
create table ranker_names (
    name text primary key,
    last_version integer not null
);
insert into ranker_names select name, max(version) from rankers group by name;
