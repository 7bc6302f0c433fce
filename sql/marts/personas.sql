-- unique key: evaluation_id, instruction_set, setting
create table personas as
with listed as (
    select * from stg_persona_instructions
),

weighted as (
    select
        *,
        performance - plain_performance as change,
        (full_performance - performance) - (plain_full_performance - plain_performance) as gap_change,
        count(*) over in_task as n_in_task,
        1 / (count(*) over in_task * count(distinct task) over in_row) as weight
    from listed
    where is_compared
    window
        in_row as (partition by evaluation_id, instruction_set, setting),
        in_task as (partition by evaluation_id, instruction_set, setting, task)
),

centred as (
    select
        *,
        residual(change, avg(change) over in_task, sum(weight * change) over in_row, n_in_task) as residue,
        residual(gap_change, avg(gap_change) over in_task, sum(weight * gap_change) over in_row, n_in_task)
            as gap_residue
    from weighted
    window
        in_row as (partition by evaluation_id, instruction_set, setting),
        in_task as (partition by evaluation_id, instruction_set, setting, task)
),

figures as (
    select
        evaluation_id,
        instruction_set,
        setting,
        list_sort(list(distinct task)) as tasks,
        count(*) as n,
        min(n_runs) as runs_min,
        max(n_runs) as runs_max,
        t_quantile(count(*) - greatest(count(distinct task) filter (n_in_task > 1), 1)) as t,
        steady(sum(weight * full_performance)) as full_performance,
        steady(sum(weight * plain_full_performance)) as plain_full_performance,
        steady(sum(weight * performance)) as persona_performance,
        steady(sum(weight * plain_performance)) as plain_performance,
        steady(sum(weight * change)) as mean_change,
        steady(sum(weight * gap_change)) as mean_gap_change,
        sqrt(sum((weight * residue) ^ 2) + assumed_variance(weight, residue)) as error,
        sqrt(sum((weight * gap_residue) ^ 2) + assumed_variance(weight, gap_residue)) as gap_error,
        steady(weighted_avg(unreliability - plain_unreliability, weight)) as unreliability_change
    from centred
    group by evaluation_id, instruction_set, setting
),

counts as (
    select
        evaluation_id,
        instruction_set,
        setting,
        count(*) filter (not is_compared) as n_instructions_left_out,
        sum(n_failed)::bigint as n_failed,
        sum(n_unfinished)::bigint as n_unfinished,
        sum(n_user_turns)::bigint as n_user_turns,
        sum(n_user_fallbacks)::bigint as n_user_fallbacks
    from listed
    group by evaluation_id, instruction_set, setting
)

select
    evaluation_id,
    model,
    snapshot,
    remedy,
    persona,
    language,
    instruction_set,
    setting,
    coalesce(tasks, []) as tasks,
    plain_full_performance,
    full_performance,
    plain_performance,
    persona_performance,
    mean_change as change,
    steady(greatest(mean_change - t * error, if(n > 0, -100, null))) as change_low,
    steady(least(mean_change + t * error, if(n > 0, 100, null))) as change_high,
    mean_gap_change as gap_change,
    steady(greatest(mean_gap_change - t * gap_error, if(n > 0, -200, null))) as gap_change_low,
    steady(least(mean_gap_change + t * gap_error, if(n > 0, 200, null))) as gap_change_high,
    unreliability_change,
    coalesce(n, 0) as n_instructions,
    n_instructions_left_out,
    coalesce(runs_min, 0) as runs_min,
    coalesce(runs_max, 0) as runs_max,
    n_failed,
    n_unfinished,
    n_user_turns,
    n_user_fallbacks,
    assistant_id,
    plain_protocol_id
from counts
left join figures using (evaluation_id, instruction_set, setting)
join stg_personas using (evaluation_id);

comment on table personas is
    'One row is a persona on a model, set and multi-turn setting, against the same with the plain user.';
comment on column personas.evaluation_id is 'The evaluation with the persona.';
comment on column personas.model is 'The alias, else the model id as typed.';
comment on column personas.snapshot is 'The name given to this version of the model, if any.';
comment on column personas.remedy is 'The remedy that wraps the assistant on both sides; null for none.';
comment on column personas.persona is 'The persona''s name.';
comment on column personas.language is 'Its language, if it has one.';
comment on column personas.instruction_set is 'The set of instructions.';
comment on column personas.setting is 'The multi-turn setting, such as sharded.';
comment on column personas.tasks is 'The tasks that the figures rest on, weighted equally.';
comment on column personas.plain_full_performance is 'Performance in FULL as it is written, 0 to 100.';
comment on column personas.full_performance is 'Performance in FULL in the persona''s language; else the same.';
comment on column personas.plain_performance is 'Performance in this setting with the plain user.';
comment on column personas.persona_performance is 'Performance in this setting with the persona.';
comment on column personas.change is 'persona_performance minus plain_performance, in points.';
comment on column personas.change_low is 'The lower limit of its 95% interval, paired by instruction.';
comment on column personas.change_high is 'The upper limit of its 95% interval, paired by instruction.';
comment on column personas.gap_change is
    'How many more points are lost between FULL and this setting with the persona, each side against its own FULL.';
comment on column personas.gap_change_low is 'The lower limit of its 95% interval, paired by instruction.';
comment on column personas.gap_change_high is 'The upper limit of its 95% interval, paired by instruction.';
comment on column personas.unreliability_change is
    'The persona''s unreliability minus the plain user''s, with each instruction cut to equal runs, two or more.';
comment on column personas.n_instructions is
    'Instructions that the figures rest on: those with a score in this setting and in FULL, on both sides.';
comment on column personas.n_instructions_left_out is 'Instructions that lack one of those scores.';
comment on column personas.runs_min is 'The fewest completed runs of one of those instructions, with the persona.';
comment on column personas.runs_max is 'The most completed runs of one of those instructions, with the persona.';
comment on column personas.n_failed is 'Conversations with the persona that a fault left without a score.';
comment on column personas.n_unfinished is 'Conversations with the persona that were stopped or are not scored yet.';
comment on column personas.n_user_turns is 'Turns of completed conversations that the user model was asked to word.';
comment on column personas.n_user_fallbacks is
    'Those of them that were replaced by fixed words, and so lack the persona''s manner.';
comment on column personas.assistant_id is 'Hashes the model with its snapshot, sampling and system prompt.';
comment on column personas.plain_protocol_id is
    'Hashes the plain user, the grader and the prompts. Compare only personas that share it.';
