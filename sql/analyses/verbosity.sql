-- unique key: condition_id, grading_id, instruction_set, fifth
create table verbosity as
with runs as (
    select
        condition_id, grading_id, instruction_set, model, task, setting, remedy, persona, partition_id,
        instruction_hash,
        repetition,
        conversation_score,
        avg(stg_counted_turns.reply_chars) as reply_chars
    from stg_counted_turns
    group by all
),

ranked as (
    select
        *,
        ntile(5) over (instruction order by reply_chars, repetition) as fifth,
        count(*) over instruction as n_runs,
        count(distinct instruction_hash) over (partition by condition_id, grading_id, instruction_set) as n_asked
    from runs
    window instruction as (partition by condition_id, grading_id, instruction_set, instruction_hash)
),

by_instruction as (
    select
        condition_id, grading_id, instruction_set, model, task, setting, remedy, persona, partition_id,
        instruction_hash,
        fifth,
        n_asked,
        avg(reply_chars) as reply_chars,
        avg(conversation_score) as performance
    from ranked
    where n_runs >= 5
    group by all
)

select
    condition_id,
    grading_id,
    instruction_set,
    model,
    task,
    setting,
    remedy,
    persona,
    fifth,
    count(*) as n_instructions,
    min(n_asked) - count(*) as n_instructions_left_out,
    steady(avg(reply_chars)) as reply_chars,
    steady(avg(performance)) as performance,
    partition_id
from by_instruction
group by all;

comment on table verbosity is
    'One row is a fifth of each instruction''s runs, ranked by reply length, in a condition, grading and set.';
comment on column verbosity.condition_id is 'Hashes everything that is sent, apart from the instruction.';
comment on column verbosity.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column verbosity.instruction_set is 'The set of instructions.';
comment on column verbosity.model is 'The alias, else the model id as typed.';
comment on column verbosity.task is 'The task, such as math.';
comment on column verbosity.setting is 'How the instruction is delivered, such as full or sharded.';
comment on column verbosity.fifth is 'From 1, the runs with the shortest replies, to 5.';
comment on column verbosity.n_instructions is 'Instructions with five completed runs or more.';
comment on column verbosity.n_instructions_left_out is 'Instructions with one to four completed runs.';
comment on column verbosity.reply_chars is
    'The characters of a reply, averaged over runs and then instructions.';
comment on column verbosity.performance is 'The score, 0 to 100, averaged over runs and then instructions.';
comment on column verbosity.partition_id is
    'The model folder and task whose Parquet files the row comes from.';
comment on column verbosity.remedy is 'The remedy that wraps the assistant; null for none.';
comment on column verbosity.persona is
    'The user''s persona; null for none. A translated single turn has its language: in German.';
