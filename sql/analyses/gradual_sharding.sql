-- unique key: evaluation_id, instruction_set, setting
create table gradual_sharding as
with results as (
    select
        evaluations.evaluation_id,
        instruction_metrics.*,
        count(*) filter (n_runs > 0) over (
            partition by evaluations.evaluation_id, instruction_set, instruction_hash
        ) as n_scored_settings,
        min(n_runs) over (partition by evaluations.evaluation_id, instruction_set, instruction_hash) as n_used,
        count(distinct evaluations.setting) over evaluation as n_settings,
        bool_or(evaluations.setting not in ('concat', 'sharded')) over evaluation as is_gradual
    from evaluations
    join instruction_metrics using (condition_id, grading_id)
    where regexp_full_match(evaluations.setting, 'concat|sharded(-[2-9])?')
    window evaluation as (partition by evaluations.evaluation_id, instruction_set)
),

-- CONCAT and SHARDED have often been run on more instructions than the steps between them.
paired as (
    select * exclude (aptitude, unreliability) from results where is_gradual and n_scored_settings = n_settings
),

-- They have often been run more times too, and percentiles depend on the number of runs.
at_equal_runs as (
    select paired.*, aptitude_of(score) as aptitude, unreliability_of(score) as unreliability
    from paired
    join stg_numbered_runs using (condition_id, grading_id, instruction_set, instruction_hash)
    where run_number <= n_used
    group by all
),

by_task as (
    select
        evaluation_id,
        instruction_set,
        model,
        setting,
        task,
        count(*) as n,
        min(n_runs) as runs_min,
        max(n_runs) as runs_max,
        avg(performance) as mean,
        var_pop(performance) as variance,
        avg(aptitude) as aptitude,
        avg(unreliability) as unreliability
    from at_equal_runs
    group by all
)

select
    evaluation_id,
    instruction_set,
    min(model) as model,
    min(persona) as persona,
    setting,
    list_sort(list(task)) as tasks,
    steady(avg(mean)) as performance,
    steady(abs(mean_limit(mean, performance_limit(n, mean, variance, -1), -1))) as performance_low,
    steady(mean_limit(mean, performance_limit(n, mean, variance, 1), 1)) as performance_high,
    steady(avg(aptitude)) as aptitude,
    steady(avg(unreliability)) as unreliability,
    sum(n)::bigint as n_instructions,
    min(runs_min) as runs_min,
    max(runs_max) as runs_max
from by_task
left join (select evaluation_id, min(persona) as persona from evaluations group by all) using (evaluation_id)
group by evaluation_id, instruction_set, setting;

comment on table gradual_sharding is
    'One row is a step from CONCAT through sharded-N to SHARDED, over the instructions that have a score at every step.';
comment on column gradual_sharding.evaluation_id is 'The evaluation.';
comment on column gradual_sharding.instruction_set is 'The set of instructions.';
comment on column gradual_sharding.model is 'The alias, else the model id as typed.';
comment on column gradual_sharding.setting is 'concat, sharded-N or sharded.';
comment on column gradual_sharding.tasks is 'The tasks that the figures rest on, weighted equally.';
comment on column gradual_sharding.performance is 'The mean score, 0 to 100.';
comment on column gradual_sharding.performance_low is 'The lower limit of its 95% interval.';
comment on column gradual_sharding.performance_high is 'The upper limit of its 95% interval.';
comment on column gradual_sharding.aptitude is
    'The mean 90th percentile. Each instruction is cut to as many first runs as every step has, and needs two.';
comment on column gradual_sharding.unreliability is
    'The mean gap between the 90th and 10th percentiles, over the same runs.';
comment on column gradual_sharding.n_instructions is 'Instructions that the figures rest on.';
comment on column gradual_sharding.runs_min is 'The fewest completed runs of one of those instructions.';
comment on column gradual_sharding.runs_max is 'The most completed runs of one of those instructions.';
comment on column gradual_sharding.persona is
    'The persona that the user plays in multi-turn settings; null for none.';
