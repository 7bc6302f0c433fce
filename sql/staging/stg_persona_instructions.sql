-- An instruction with a persona, beside the same instruction with the plain user, and each one's FULL.
create temp view stg_persona_instructions as
with results as (
    select
        evaluations.evaluation_id,
        evaluations.protocol_id,
        evaluations.plain_protocol_id,
        conditions.assistant_id,
        coalesce(conditions.remedy_id, '') as remedy_key,
        conditions.user_mode <> 'none' as is_multi_turn,
        instruction_metrics.*
    from evaluations
    join conditions using (condition_id)
    join instruction_metrics using (condition_id, grading_id)
    where evaluations.persona is not null
        or evaluations.protocol_id in (select plain_protocol_id from evaluations)
),

with_full as (
    select
        *,
        max(performance) filter (setting = 'full') over (
            partition by evaluation_id, instruction_set, instruction_hash
        ) as full_performance
    from results
),

-- Only the turns that the user model was asked for.
worded as (
    select
        graded.condition_id,
        graded.grading_id,
        graded.instruction_set,
        graded.instruction_hash,
        count(turns.user_flags) as n_user_turns,
        count(turns.user_fallback) as n_user_fallbacks
    from graded_conversations as graded
    join turns using (conversation_id)
    where graded.persona is not null and graded.status = 'completed' and turns.turn <= graded.n_turns
    group by all
),

paired as (
    select
        own.evaluation_id,
        own.instruction_set,
        own.instruction_hash,
        own.task,
        own.setting,
        own.condition_id,
        own.grading_id,
        own.n_runs,
        own.n_failed,
        own.n_unfinished,
        own.performance,
        own.full_performance,
        plain.performance as plain_performance,
        plain.full_performance as plain_full_performance,
        own.performance + own.full_performance + plain.performance + plain.full_performance is not null
            as is_compared,
        plain.condition_id as plain_condition_id,
        coalesce(worded.n_user_turns, 0) as n_user_turns,
        coalesce(worded.n_user_fallbacks, 0) as n_user_fallbacks
    from with_full as own
    left join worded using (condition_id, grading_id, instruction_set, instruction_hash)
    left join with_full as plain
        on (plain.protocol_id, plain.assistant_id, plain.remedy_key, plain.setting, plain.grading_id)
        = (own.plain_protocol_id, own.assistant_id, own.remedy_key, own.setting, own.grading_id)
        and (plain.instruction_set, plain.instruction_hash) = (own.instruction_set, own.instruction_hash)
    where own.plain_protocol_id is not null and own.is_multi_turn
),

at_equal_runs as (
    select
        evaluation_id,
        paired.condition_id,
        grading_id,
        instruction_set,
        instruction_hash,
        unreliability_of(own.score) as unreliability,
        unreliability_of(plain.score) as plain_unreliability
    from paired
    join stg_numbered_runs as own using (condition_id, grading_id, instruction_set, instruction_hash)
    join stg_numbered_runs as plain using (grading_id, instruction_set, instruction_hash, run_number)
    where plain.condition_id = plain_condition_id
    group by all
)

select *
from paired
left join at_equal_runs using (evaluation_id, condition_id, grading_id, instruction_set, instruction_hash);
