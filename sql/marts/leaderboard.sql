-- unique key: comparison_id, evaluation_id
create table leaderboard as
with evaluated as (
    select * from stg_evaluated_instructions
),

subjects as (
    select
        evaluation_id,
        min(evaluations.protocol_id) as protocol_id,
        min(conditions.origin) as origin,
        min(conditions.model) as model,
        min(conditions.snapshot) as snapshot,
        min(evaluations.remedy) as remedy,
        min(evaluations.persona) as persona,
        min(evaluations.user_mode) as user_mode,
        min(evaluations.user_model) as user_model,
        string_agg(distinct gradings.labeller, ', ' order by gradings.labeller) as labeller,
        string_agg(distinct gradings.judge, ', ' order by gradings.judge) as judge,
        max(conditions.temperature) as temperature,
        max(conditions.max_tokens) as max_tokens
    from evaluations
    join conditions using (condition_id)
    left join gradings using (grading_id)
    group by evaluation_id
),

coverage as (
    select
        evaluation_id,
        instruction_set,
        list_sort(
            list(distinct concat_ws(':', instruction_hash, grading_id, framing_hash)) filter (is_compared)
        ) as rests_on,
        list(distinct task) as all_tasks,
        coalesce(list_sort(list(distinct task) filter (is_compared)), []) as tasks,
        count(distinct instruction_hash) filter (is_compared) as n_instructions,
        count(distinct instruction_hash) as n_asked,
        coalesce(min(n_runs) filter (is_compared), 0) as runs_min,
        coalesce(max(n_runs) filter (is_compared), 0) as runs_max,
        sum(n_failed)::bigint as n_failed,
        sum(n_unfinished)::bigint as n_unfinished,
        sum(n_skipped)::bigint as n_skipped
    from evaluated
    group by evaluation_id, instruction_set
),

means as (
    select
        evaluation_id,
        instruction_set,
        setting,
        steady(avg(performance)) as performance,
        steady(abs(mean_limit(performance, performance_low, -1))) as performance_low, -- abs: no negative zero
        steady(mean_limit(performance, performance_high, 1)) as performance_high,
        steady(avg(retention)) as retention,
        steady(abs(mean_limit(retention, retention_low, -1))) as retention_low,
        steady(mean_limit(retention, retention_high, 1)) as retention_high
    from stg_task_figures
    group by evaluation_id, instruction_set, setting
),

figures as (
    select *
    from means
    left join (from stg_paired_changes where scope is null) using (evaluation_id, instruction_set, setting)
)

select
    left(sha256(to_json([[protocol_id, instruction_set], rests_on])::varchar), 16) as comparison_id,
    evaluation_id,
    origin,
    model,
    snapshot,
    remedy,
    persona,
    instruction_set,
    tasks,
    in_full.performance as full_performance,
    in_full.performance_low as full_performance_low,
    in_full.performance_high as full_performance_high,
    in_concat.performance as concat_performance,
    in_concat.performance_low as concat_performance_low,
    in_concat.performance_high as concat_performance_high,
    in_sharded.performance as sharded_performance,
    in_sharded.performance_low as sharded_performance_low,
    in_sharded.performance_high as sharded_performance_high,
    in_concat.retention as concat_retention,
    in_concat.retention_low as concat_retention_low,
    in_concat.retention_high as concat_retention_high,
    in_sharded.retention as sharded_retention,
    in_sharded.retention_low as sharded_retention_low,
    in_sharded.retention_high as sharded_retention_high,
    n_instructions,
    n_asked - n_instructions as n_instructions_left_out,
    list_sort([task for task in all_tasks if not list_contains(tasks, task)]) as tasks_left_out,
    runs_min,
    runs_max,
    n_failed,
    n_unfinished,
    n_skipped,
    user_mode,
    user_model,
    labeller,
    judge,
    temperature,
    max_tokens,
    in_concat.change as concat_change,
    in_concat.change_low as concat_change_low,
    in_concat.change_high as concat_change_high,
    in_sharded.change as sharded_change,
    in_sharded.change_low as sharded_change_low,
    in_sharded.change_high as sharded_change_high
from coverage
join subjects using (evaluation_id)
left join (select * from figures where setting = 'full') as in_full using (evaluation_id, instruction_set)
left join (select * from figures where setting = 'concat') as in_concat using (evaluation_id, instruction_set)
left join (select * from figures where setting = 'sharded') as in_sharded
    using (evaluation_id, instruction_set);

comment on table leaderboard is
    'One row is an evaluation of a model snapshot on a set. Rank only rows that share a comparison_id.';
comment on column leaderboard.comparison_id is
    'Hashes the protocol, the set, and the instructions, system prompts and gradings that the figures rest on.';
comment on column leaderboard.evaluation_id is 'Hashes the assistant, its remedy and the protocol.';
comment on column leaderboard.model is 'The alias, else the model id as typed.';
comment on column leaderboard.snapshot is 'The name given to this version of the model, if any.';
comment on column leaderboard.instruction_set is 'The set of instructions.';
comment on column leaderboard.tasks is 'The tasks that the figures rest on, weighted equally.';
comment on column leaderboard.full_performance is 'The mean over tasks of performance in FULL, 0 to 100.';
comment on column leaderboard.full_performance_low is 'The lower limit of its 95% interval.';
comment on column leaderboard.full_performance_high is 'The upper limit of its 95% interval.';
comment on column leaderboard.concat_performance is 'The mean over tasks of performance in CONCAT, 0 to 100.';
comment on column leaderboard.concat_performance_low is 'The lower limit of its 95% interval.';
comment on column leaderboard.concat_performance_high is 'The upper limit of its 95% interval.';
comment on column leaderboard.sharded_performance is
    'The mean over tasks of performance in SHARDED, 0 to 100.';
comment on column leaderboard.sharded_performance_low is 'The lower limit of its 95% interval.';
comment on column leaderboard.sharded_performance_high is 'The upper limit of its 95% interval.';
comment on column leaderboard.concat_retention is
    'The mean over tasks of CONCAT as a percentage of FULL, without translation or a FULL of 0.';
comment on column leaderboard.concat_retention_low is
    'The lower limit of its 95% interval, paired by instruction.';
comment on column leaderboard.concat_retention_high is
    'The upper limit of its 95% interval, paired by instruction.';
comment on column leaderboard.sharded_retention is
    'The mean over tasks of SHARDED as a percentage of FULL, without translation or a FULL of 0.';
comment on column leaderboard.sharded_retention_low is
    'The lower limit of its 95% interval, paired by instruction.';
comment on column leaderboard.sharded_retention_high is
    'The upper limit of its 95% interval, paired by instruction.';
comment on column leaderboard.n_instructions is 'Instructions that the figures rest on.';
comment on column leaderboard.n_instructions_left_out is
    'Instructions that lack a completed conversation in one of the row''s settings.';
comment on column leaderboard.tasks_left_out is 'Tasks all of whose instructions are left out.';
comment on column leaderboard.runs_min is 'The fewest completed runs of one of those instructions.';
comment on column leaderboard.runs_max is 'The most completed runs of one of those instructions.';
comment on column leaderboard.n_failed is
    'Conversations that a provider, judge or sandbox fault left without a score.';
comment on column leaderboard.n_unfinished is 'Conversations that were stopped or are not scored yet.';
comment on column leaderboard.n_skipped is
    'Conversations on an instruction that does not fit the model''s context.';
comment on column leaderboard.user_mode is
    'Who plays the user in SHARDED: scripted, model or a plugin''s name.';
comment on column leaderboard.user_model is 'The model that plays the user, if one does.';
comment on column leaderboard.labeller is 'What labels replies: rules, or a model id.';
comment on column leaderboard.judge is 'The judge, for a task that has one.';
comment on column leaderboard.temperature is 'The assistant''s temperature.';
comment on column leaderboard.max_tokens is 'The limit on a reply''s tokens.';
comment on column leaderboard.origin is 'simulated by lostconv, or imported from a log.';
comment on column leaderboard.remedy is
    'The remedy that wraps the assistant in SHARDED; null for the model as it is.';
comment on column leaderboard.persona is
    'The persona that the user plays in multi-turn settings; null for none.';
comment on column leaderboard.concat_change is
    'CONCAT minus FULL in points, paired by instruction, with tasks weighted equally.';
comment on column leaderboard.concat_change_low is 'The lower limit of its 95% interval.';
comment on column leaderboard.concat_change_high is 'The upper limit of its 95% interval.';
comment on column leaderboard.sharded_change is
    'SHARDED minus FULL in points, paired by instruction, with tasks weighted equally.';
comment on column leaderboard.sharded_change_low is 'The lower limit of its 95% interval.';
comment on column leaderboard.sharded_change_high is 'The upper limit of its 95% interval.';
