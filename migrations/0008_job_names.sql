alter table jobs add name text;
