-- unique key: condition_id, grading_id, instruction_set
create table assumptions as
with found as materialized (
    select
        condition_id, grading_id, instruction_set, model, task, setting, remedy, persona, partition_id,
        conversation_id,
        conversation_score,
        turn,
        label,
        is_attempt,
        lower(user_message) as message,
        numbers_given(message) || math_results as known_numbers,
        case
            when not is_attempt then []
            when task <> 'math' then code_numbers(answer)
            -- A math answer is meant to be derived, so a guess shows in the working.
            else math_suppositions
        end as numbers,
        if(task = 'math', prose_numbers(coalesce(answer, '')), []) as answer_numbers,
        if(task = 'math', [], quoted_strings(lower(answer))) as strings
    from stg_counted_turns
    where task in ('math', 'database', 'actions')
),

known as (
    select conversation_id, grading_id, instruction_set, number, min(turn) as known_from
    from (select *, unnest(known_numbers) as number from found)
    group by all
),

numbers as (
    select conversation_id, grading_id, instruction_set, turn, coalesce(known_from > turn, true) as is_assumed
    from (select *, unnest(list_distinct(numbers)) as number from found)
    left join known using (conversation_id, grading_id, instruction_set, number)
    where number not in (0, 1) and not list_contains(answer_numbers, number)
),

quoted as (
    select conversation_id, grading_id, instruction_set, turn, unnest(strings) as string
    from found
),

said as (
    select conversation_id, grading_id, instruction_set, string, min(turn) as known_from
    from found
    join (select distinct * exclude (turn) from quoted) using (conversation_id, grading_id, instruction_set)
    where contains(message, string)
    group by all
),

held as (
    select
        conversation_id,
        grading_id,
        instruction_set,
        count(*) as n_held,
        count(*) filter (is_assumed) as n_assumed,
        count(distinct turn) filter (is_assumed) as n_assuming
    from (
        from numbers
        union all
        select conversation_id, grading_id, instruction_set, turn, coalesce(known_from > turn, true)
        from quoted
        left join said using (conversation_id, grading_id, instruction_set, string)
    )
    group by all
),

runs as (
    select
        condition_id, grading_id, instruction_set, model, task, setting, remedy, persona, partition_id,
        conversation_id,
        conversation_score,
        count(*) - count(label) as n_missing,
        count(*) filter (is_attempt) as n_tried
    from found
    group by all
),

joined as (
    select *, coalesce(n_assuming > 0, false) as has_assumed
    from runs
    left join held using (conversation_id, grading_id, instruction_set)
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
    sum(n_missing)::bigint as n_unlabelled,
    if_labelled(n_unlabelled, sum(n_tried)::bigint) as n_attempts,
    if_labelled(n_unlabelled, coalesce(sum(n_held), 0)::bigint) as n_values,
    if_labelled(n_unlabelled, coalesce(sum(n_assumed), 0)::bigint) as n_assumed_values,
    if_labelled(n_unlabelled, percent_of(coalesce(sum(n_assuming), 0), sum(n_tried))) as assuming_percent,
    if_labelled(n_unlabelled, steady(avg(conversation_score) filter (has_assumed))) as assuming_performance,
    if_labelled(n_unlabelled, steady(avg(conversation_score) filter (n_tried > 0 and not has_assumed)))
        as other_performance,
    partition_id
from joined
group by condition_id, grading_id, instruction_set, model, task, setting, remedy, persona, partition_id;

comment on table assumptions is
    'One row is a condition, grading and set: how often an attempt holds a value that the user has not given.';
comment on column assumptions.condition_id is 'Hashes everything that is sent, apart from the instruction.';
comment on column assumptions.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column assumptions.instruction_set is 'The set of instructions.';
comment on column assumptions.model is 'The alias, else the model id as typed.';
comment on column assumptions.task is 'The task, such as math.';
comment on column assumptions.setting is 'How the instruction is delivered, such as full or sharded.';
comment on column assumptions.n_unlabelled is
    'Counted replies with no label. If there are any, the figures are null.';
comment on column assumptions.n_attempts is 'Answer attempts.';
comment on column assumptions.n_values is
    'Numbers and quoted strings in the answer, or for math the numbers that a reply supposes.';
comment on column assumptions.n_assumed_values is
    'Values that no user message so far holds, and that are not the result of a sum.';
comment on column assumptions.assuming_percent is
    'The share of attempts, 0 to 100, with an assumed value. Compare it with that of FULL or CONCAT.';
comment on column assumptions.assuming_performance is
    'The mean score of the conversations with such an attempt.';
comment on column assumptions.other_performance is
    'The mean score of the other conversations that have an attempt.';
comment on column assumptions.partition_id is
    'The model folder and task whose Parquet files the row comes from.';
comment on column assumptions.remedy is 'The remedy that wraps the assistant; null for none.';
comment on column assumptions.persona is
    'The user''s persona; null for none. A translated single turn has its language: in German.';
