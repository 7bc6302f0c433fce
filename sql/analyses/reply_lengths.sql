-- unique key: condition_id, grading_id, instruction_set
create table reply_lengths as
select
    condition_id,
    grading_id,
    instruction_set,
    model,
    task,
    setting,
    remedy,
    persona,
    count(*) as n_replies,
    steady(avg(reply_chars)) as mean_chars,
    median(reply_chars) as median_chars,
    steady(avg(reply_chars) filter (turn = 1)) as first_reply_chars,
    partition_id
from stg_counted_turns
group by all;

comment on table reply_lengths is
    'One row is a condition, grading and set: how long the model''s replies are, without their thinking.';
comment on column reply_lengths.condition_id is 'Hashes everything that is sent, apart from the instruction.';
comment on column reply_lengths.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column reply_lengths.instruction_set is 'The set of instructions.';
comment on column reply_lengths.model is 'The alias, else the model id as typed.';
comment on column reply_lengths.task is 'The task, such as math.';
comment on column reply_lengths.setting is 'How the instruction is delivered, such as full or sharded.';
comment on column reply_lengths.n_replies is 'Counted replies in completed conversations.';
comment on column reply_lengths.mean_chars is 'Their mean length in characters.';
comment on column reply_lengths.median_chars is 'Their median length.';
comment on column reply_lengths.first_reply_chars is 'The mean length of the replies at turn 1.';
comment on column reply_lengths.partition_id is
    'The model folder and task whose Parquet files the row comes from.';
comment on column reply_lengths.remedy is 'The remedy that wraps the assistant; null for none.';
comment on column reply_lengths.persona is
    'The user''s persona; null for none. A translated single turn has its language: in German.';
