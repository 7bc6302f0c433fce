-- An instruction that the leaderboard rests on, in one setting, with its performance in FULL.
create temp view stg_instructions_beside_full as
select
    evaluation_id,
    instruction_set,
    task,
    setting,
    performance,
    any_value(performance) filter (setting = 'full') over (
        partition by evaluation_id, instruction_set, instruction_hash
    ) as full_performance
from stg_evaluated_instructions
where is_compared;
