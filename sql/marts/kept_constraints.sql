-- unique key: conversation_id, grading_id, shard_id
create table kept_constraints as
with listed as (
    select conversation_id, grading_id, judge, partition_id, unnest(verdicts, recursive := true)
    from parquet_constraints
)

select
    conversation_id,
    grading_id,
    shard_id,
    is_kept,
    basis,
    if(basis = 'judge', judge, null) as judge,
    partition_id
from listed
semi join graded_conversations using (conversation_id, grading_id);

comment on table kept_constraints is
    'One row is a shard after the first, and whether the final answer kept it. Recovery settings only.';
comment on column kept_constraints.conversation_id is
    'Hashes the condition, the instruction''s content and the repetition.';
comment on column kept_constraints.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column kept_constraints.shard_id is 'Its id in the instruction file.';
comment on column kept_constraints.is_kept is
    'Whether the final answer kept it; null where no rule and no judge could tell.';
comment on column kept_constraints.basis is
    'right_answer, no_answer, rule or judge; null where no rule tells and no judge has ruled.';
comment on column kept_constraints.judge is 'The model that ruled, where one did.';
comment on column kept_constraints.partition_id is
    'The model folder and task whose Parquet files the row comes from.';
