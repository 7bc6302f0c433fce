-- A conversation under one of the gradings that it was asked for, and that is not forgotten.
-- It is narrow, so that what needs all of a partition at once can be worked out in little memory.
create temp view stg_asked_gradings as
from (
    select
        conversation_id,
        condition_id,
        instruction_hash,
        unnest(grading_ids) as grading_id,
        generate_subscripts(grading_ids, 1) as grading_number
    from parquet_transcripts
)
anti join (select condition_id, unnest(forgotten_gradings) as grading_id from stg_forgotten)
    using (condition_id, grading_id);
