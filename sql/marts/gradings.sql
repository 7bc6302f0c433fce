-- unique key: grading_id
create table gradings as
select
    grading_id,
    grader_id,
    task,
    labeller,
    judge,
    scorer_version,
    grader_json
from parquet_gradings;

comment on table gradings is 'One row is a way of labelling and scoring a task.';
comment on column gradings.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column gradings.grader_id is 'Hashes the labeller and the judge, without the scorer version.';
comment on column gradings.task is 'The task, such as math.';
comment on column gradings.labeller is 'What labels replies: rules, or a model id.';
comment on column gradings.judge is 'The judge, for a task that has one.';
comment on column gradings.scorer_version is 'The version of the task''s scorer.';
comment on column gradings.grader_json is 'The settings and prompts of the labeller and the judge, as JSON.';
