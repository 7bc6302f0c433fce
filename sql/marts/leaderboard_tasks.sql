-- unique key: evaluation_id, instruction_set, task, setting
create table leaderboard_tasks as
with counts as (
    select
        evaluation_id,
        instruction_set,
        task,
        setting,
        condition_id,
        grading_id,
        model,
        count(*) filter (is_compared) as n_instructions,
        min(n_runs) filter (is_compared) as runs_min,
        max(n_runs) filter (is_compared) as runs_max,
        sum(n_failed)::bigint as n_failed,
        sum(n_unfinished)::bigint as n_unfinished
    from stg_evaluated_instructions
    group by all
)

select
    evaluation_id,
    instruction_set,
    model,
    persona,
    task,
    setting,
    condition_id,
    grading_id,
    steady(performance) as performance,
    steady(abs(performance_low)) as performance_low, -- abs: no negative zero
    steady(performance_high) as performance_high,
    if(setting = 'full', null, steady(retention)) as retention,
    if(setting = 'full', null, steady(abs(retention_low))) as retention_low,
    if(setting = 'full', null, steady(retention_high)) as retention_high,
    n_instructions,
    coalesce(runs_min, 0) as runs_min,
    coalesce(runs_max, 0) as runs_max,
    n_failed,
    n_unfinished,
    change,
    change_low,
    change_high
from counts
left join (select evaluation_id, min(persona) as persona from evaluations group by all) using (evaluation_id)
left join stg_task_figures using (evaluation_id, instruction_set, task, setting)
left join (select *, scope as task from stg_paired_changes) using (evaluation_id, instruction_set, task, setting);

comment on table leaderboard_tasks is
    'One row is a task and setting of a leaderboard row, over the instructions that the row rests on.';
comment on column leaderboard_tasks.evaluation_id is 'The evaluation.';
comment on column leaderboard_tasks.instruction_set is 'The set of instructions.';
comment on column leaderboard_tasks.model is 'The alias, else the model id as typed.';
comment on column leaderboard_tasks.task is 'The task, such as math.';
comment on column leaderboard_tasks.setting is 'full, concat or sharded.';
comment on column leaderboard_tasks.condition_id is
    'Hashes everything that is sent, apart from the instruction.';
comment on column leaderboard_tasks.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column leaderboard_tasks.performance is
    'The mean score, 0 to 100; null where the leaderboard leaves the task or the setting out.';
comment on column leaderboard_tasks.performance_low is 'The lower limit of its 95% interval.';
comment on column leaderboard_tasks.performance_high is 'The upper limit of its 95% interval.';
comment on column leaderboard_tasks.retention is
    'Performance as a percentage of FULL; null for FULL itself, for translation, and where FULL is 0.';
comment on column leaderboard_tasks.retention_low is
    'The lower limit of its 95% interval, paired by instruction.';
comment on column leaderboard_tasks.retention_high is
    'The upper limit of its 95% interval, paired by instruction.';
comment on column leaderboard_tasks.n_instructions is 'Instructions that the figures rest on.';
comment on column leaderboard_tasks.runs_min is 'The fewest completed runs of one of those instructions.';
comment on column leaderboard_tasks.runs_max is 'The most completed runs of one of those instructions.';
comment on column leaderboard_tasks.n_failed is
    'Conversations that a provider, judge or sandbox fault left without a score.';
comment on column leaderboard_tasks.n_unfinished is 'Conversations that were stopped or are not scored yet.';
comment on column leaderboard_tasks.persona is
    'The persona that the user plays in multi-turn settings; null for none.';
comment on column leaderboard_tasks.change is
    'Performance minus that in FULL, in points, paired by instruction; null for FULL itself.';
comment on column leaderboard_tasks.change_low is 'The lower limit of its 95% interval.';
comment on column leaderboard_tasks.change_high is 'The upper limit of its 95% interval.';
