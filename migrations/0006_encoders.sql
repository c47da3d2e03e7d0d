-- Known from the request on, so that a training job finds it, and a list need not open each file.
alter table rankers add encoder text not null default 'english';
