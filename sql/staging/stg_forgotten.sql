-- A condition that forgotten evaluations use, with those of its gradings that no other evaluation uses.
create temp view stg_forgotten as
with uses as (
    select condition_id, grading_id, bool_and(marks.evaluation_id is not null) as is_forgotten
    from parquet_evaluations
    left join parquet_forgotten as marks using (partition_id, evaluation_id)
    group by condition_id, grading_id
)

select
    condition_id,
    bool_and(is_forgotten) as is_whole,
    list(grading_id) filter (is_forgotten) as forgotten_gradings
from uses
group by condition_id
having bool_or(is_forgotten);
