-- CONCAT or SHARDED minus FULL, paired by instruction: in one task, and where `scope` is null, over all tasks.
create temp view stg_paired_changes as
with scoped as (
    select *, performance - full_performance as change, unnest([task, null]) as scope
    from stg_instructions_beside_full
    where setting <> 'full' and performance - full_performance is not null
),

weighted as (
    select
        *,
        count(*) over in_task as n_in_task,
        avg(change) over in_task as task_change,
        1 / (count(*) over in_task * count(distinct task) over in_row) as weight
    from scoped
    window
        in_row as (partition by evaluation_id, instruction_set, setting, scope),
        in_task as (partition by evaluation_id, instruction_set, setting, scope, task)
),

centred as (
    select *, residual(change, task_change, sum(weight * change) over in_row, n_in_task) as distance
    from weighted
    window in_row as (partition by evaluation_id, instruction_set, setting, scope)
),

figures as (
    select
        evaluation_id,
        instruction_set,
        setting,
        scope,
        sum(weight * change) as mean_change,
        t_quantile(count(*) - greatest(count(distinct task) filter (n_in_task > 1), 1))
            * sqrt(sum((weight * distance) ^ 2) + assumed_variance(weight, distance)) as margin
    from centred
    group by evaluation_id, instruction_set, setting, scope
)

select
    evaluation_id,
    instruction_set,
    setting,
    scope,
    steady(mean_change) as change,
    steady(greatest(mean_change - margin, -100)) as change_low,
    steady(least(mean_change + margin, 100)) as change_high
from figures;
