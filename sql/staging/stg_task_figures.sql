-- Performance and retention, with their limits, of one task and setting in an evaluation and set.
create temp view stg_task_figures as
with moments as (
    select
        evaluation_id,
        instruction_set,
        task,
        setting,
        count(*) as n,
        sum(count(*)) over (partition by evaluation_id, instruction_set, setting) as n_in_all_tasks,
        avg(performance) as mean,
        var_pop(performance) as variance,
        avg(full_performance) as full_mean,
        var_pop(full_performance) as full_variance,
        covar_pop(performance, full_performance) as covariance
    from stg_instructions_beside_full
    group by evaluation_id, instruction_set, task, setting
),

limits as (
    select
        *,
        performance_limit(n, mean, variance, -1) as low,
        performance_limit(n, mean, variance, 1) as high,
        performance_limit(n, full_mean, full_variance, -1) as full_low,
        performance_limit(n, full_mean, full_variance, 1) as full_high,
        paired_correlation(
            n,
            n_in_all_tasks,
            covariance,
            -- The tasks share one assumed spread: one each would hide most of the pairing.
            spread(n, mean, variance, n / n_in_all_tasks),
            spread(n, full_mean, full_variance, n / n_in_all_tasks)
        ) as correlation,
        retention_of(task, mean, full_mean) as retention
    from moments
)

select
    evaluation_id,
    instruction_set,
    task,
    setting,
    mean as performance,
    low as performance_low,
    high as performance_high,
    retention,
    if(retention is null, null, 100 * ratio_low(mean, low, full_mean, full_high, correlation))
        as retention_low,
    if(retention is null, null, 100 * ratio_high(mean, high, full_mean, full_low, correlation))
        as retention_high
from limits;
