-- A completed run of an instruction, numbered from 1. Percentiles depend on the number of runs, so tables that
-- compare them cut each side to its first runs.
create temp view stg_numbered_runs as
select
    condition_id,
    grading_id,
    instruction_set,
    instruction_hash,
    score,
    row_number() over (
        partition by condition_id, grading_id, instruction_set, instruction_hash order by repetition, conversation_id
    ) as run_number
from graded_conversations
where score is not null;
