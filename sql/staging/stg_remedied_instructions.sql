-- An instruction under a remedy, beside the same instruction in FULL and without the remedy.
create temp view stg_remedied_instructions as
with slots as (
    select evaluations.*, conditions.assistant_id, conditions.remedy is not null as is_remedied
    from evaluations
    join conditions using (condition_id)
),

triples as (
    select
        remedied.evaluation_id,
        task,
        remedied.setting,
        remedied.grading_id,
        remedied.condition_id,
        plain.condition_id as plain_condition_id,
        in_full.condition_id as full_condition_id
    from slots as remedied
    join slots as plain using (assistant_id, protocol_id, task)
    join slots as in_full using (assistant_id, protocol_id, task)
    where remedied.is_remedied
        and plain.remedy is null and plain.setting = remedied.setting
        and in_full.remedy is null and in_full.setting = 'full'
),

compared as (
    select distinct unnest([condition_id, plain_condition_id, full_condition_id]) as condition_id, grading_id
    from triples
),

-- What a product would pay: the simulated user and the grader are no part of it.
spending as (
    select
        condition_id,
        grading_id,
        instruction_set,
        instruction_hash,
        if(
            count(prompt_tokens + completion_tokens) = count(*),
            sum(prompt_tokens + completion_tokens) / count(distinct conversation_id),
            null
        ) as tokens,
        if(
            count(llm_calls.cost_usd) = count(*), sum(llm_calls.cost_usd) / count(distinct conversation_id), null
        ) as cost_usd
    from graded_conversations
    join compared using (condition_id, grading_id)
    join llm_calls using (conversation_id)
    where status = 'completed' and role in ('assistant', 'remedy') and turn <= n_turns
        and setting <> 'recap' -- its earlier turns are paid for in another conversation
    group by condition_id, grading_id, instruction_set, instruction_hash
),

rewritten as (
    select condition_id, grading_id, instruction_set, instruction_hash, count(*) as n_rewritten
    from graded_conversations
    semi join (select conversation_id, turn from turns where sent_json is not null) as changed
        on changed.conversation_id = graded_conversations.conversation_id and changed.turn <= n_turns
    where status = 'completed' and remedy is not null
    group by condition_id, grading_id, instruction_set, instruction_hash
),

results as (
    select instruction_metrics.*, spending.tokens, spending.cost_usd, rewritten.n_rewritten
    from instruction_metrics
    join compared using (condition_id, grading_id)
    left join spending using (condition_id, grading_id, instruction_set, instruction_hash)
    left join rewritten using (condition_id, grading_id, instruction_set, instruction_hash)
),

at_equal_runs as (
    select
        triples.evaluation_id,
        triples.condition_id,
        triples.grading_id,
        instruction_set,
        instruction_hash,
        unreliability_of(plain.score) as plain_unreliability,
        unreliability_of(remedied.score) as unreliability
    from triples
    join stg_numbered_runs as remedied using (condition_id, grading_id)
    join stg_numbered_runs as plain using (grading_id, instruction_set, instruction_hash, run_number)
    where plain.condition_id = plain_condition_id
    group by all
)

select
    triples.evaluation_id,
    triples.task,
    triples.setting,
    remedied.instruction_set,
    coalesce(least(remedied.n_runs, coalesce(plain.n_runs, 0), coalesce(in_full.n_runs, 0)) > 0, false)
        as is_compared,
    remedied.n_runs,
    remedied.n_failed,
    remedied.n_unfinished,
    remedied.n_rewritten,
    in_full.performance as full_performance,
    plain.performance as plain_performance,
    remedied.performance,
    at_equal_runs.plain_unreliability,
    at_equal_runs.unreliability,
    plain.tokens as plain_tokens,
    remedied.tokens,
    plain.cost_usd as plain_cost_usd,
    remedied.cost_usd
from triples
join results as remedied using (condition_id, grading_id)
left join at_equal_runs using (evaluation_id, condition_id, grading_id, instruction_set, instruction_hash)
left join results as plain
    on (plain.condition_id, plain.grading_id, plain.instruction_set, plain.instruction_hash)
    = (plain_condition_id, triples.grading_id, remedied.instruction_set, remedied.instruction_hash)
left join results as in_full
    on (in_full.condition_id, in_full.grading_id, in_full.instruction_set, in_full.instruction_hash)
    = (full_condition_id, triples.grading_id, remedied.instruction_set, remedied.instruction_hash);
