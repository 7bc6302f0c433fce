-- unique key: evaluation_id, instruction_set, setting
create table score_ranges as
with compared as (
    select
        evaluation_id, instruction_set, model, setting, task, condition_id, grading_id, instruction_hash, n_runs,
        -- Percentiles depend on the number of runs. As in the leaderboard, CONCAT cannot shrink the others.
        coalesce(min(n_runs) filter (setting <> 'concat') over instruction, n_runs) as n_used
    from stg_evaluated_instructions
    where is_compared
    window instruction as (partition by evaluation_id, instruction_set, instruction_hash)
),

at_equal_runs as (
    select
        compared.*,
        performance_of(score) as performance,
        aptitude_of(score) as aptitude,
        unreliability_of(score) as unreliability
    from compared
    join stg_numbered_runs using (condition_id, grading_id, instruction_set, instruction_hash)
    where n_used > 1 and run_number <= n_used
    group by all
),

by_task as (
    select
        evaluation_id,
        instruction_set,
        model,
        setting,
        task,
        bool_and(n_runs >= n_used) as has_enough_runs,
        count(*) as n_instructions,
        min(n_used) as runs_min,
        max(n_used) as runs_max,
        avg(performance) as performance,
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
    steady(avg(by_task.performance)) as performance,
    steady(avg(by_task.aptitude)) as aptitude,
    steady(avg(by_task.aptitude - by_task.unreliability)) as tenth_percentile,
    steady(avg(by_task.unreliability)) as unreliability,
    sum(n_instructions)::bigint as n_instructions,
    min(runs_min) as runs_min,
    max(runs_max) as runs_max
from by_task
left join (select evaluation_id, min(persona) as persona from evaluations group by all) using (evaluation_id)
group by evaluation_id, instruction_set, setting
having bool_and(has_enough_runs);

comment on table score_ranges is
    'One row is a setting of a leaderboard row: how far its best and worst runs lie apart, with tasks weighted equally.';
comment on column score_ranges.evaluation_id is 'The evaluation.';
comment on column score_ranges.instruction_set is 'The set of instructions.';
comment on column score_ranges.model is 'The alias, else the model id as typed.';
comment on column score_ranges.setting is 'full or sharded; concat too, if it has as many runs as are used of them.';
comment on column score_ranges.tasks is 'The tasks that the figures rest on.';
comment on column score_ranges.performance is 'The mean score, 0 to 100.';
comment on column score_ranges.aptitude is 'The mean 90th percentile of an instruction''s runs.';
comment on column score_ranges.tenth_percentile is 'The mean 10th percentile.';
comment on column score_ranges.unreliability is 'The gap between the two. Compare it only at equal runs.';
comment on column score_ranges.n_instructions is
    'Instructions with two completed runs or more in FULL and SHARDED. Each is cut to as many first runs as both have.';
comment on column score_ranges.runs_min is 'The fewest runs that are used of one of those instructions.';
comment on column score_ranges.runs_max is 'The most runs that are used of one of those instructions.';
comment on column score_ranges.persona is
    'The persona that the user plays in multi-turn settings; null for none.';
