-- unique key: evaluation_id, instruction_set, setting
create table remedies as
with listed as (
    select * from stg_remedied_instructions
),

weighted as (
    select
        *,
        performance - plain_performance as gain,
        full_performance - plain_performance as gap,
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
        residual(gain, avg(gain) over in_task, sum(weight * gain) over in_row, n_in_task) as gain_residual,
        residual(gap, avg(gap) over in_task, sum(weight * gap) over in_row, n_in_task) as gap_residual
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
        steady(sum(weight * plain_performance)) as plain_performance,
        steady(sum(weight * performance)) as remedy_performance,
        steady(sum(weight * gain)) as mean_gain,
        steady(sum(weight * gap)) as mean_gap,
        assumed_variance(weight, gain_residual) as gain_assumed,
        assumed_variance(weight, gap_residual) as gap_assumed,
        sum((weight * gain_residual) ^ 2) + gain_assumed as gain_variance,
        sum((weight * gap_residual) ^ 2) + gap_assumed as gap_variance,
        -- The two differences share one of their two terms.
        sum(weight ^ 2 * gain_residual * gap_residual) + sqrt(gain_assumed * gap_assumed) / 2 as covariance,
        steady(weighted_avg(plain_unreliability, weight)) as plain_unreliability,
        steady(weighted_avg(unreliability, weight)) as remedy_unreliability,
        if(count(plain_tokens) = count(*), sum(weight * plain_tokens), null) as plain_tokens,
        if(count(tokens) = count(*), sum(weight * tokens), null) as remedy_tokens,
        if(count(plain_cost_usd) = count(*), sum(weight * plain_cost_usd), null) as plain_cost_usd,
        if(count(cost_usd) = count(*), sum(weight * cost_usd), null) as remedy_cost_usd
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
        coalesce(sum(n_rewritten) filter (is_compared), 0)::bigint as n_rewritten
    from listed
    group by evaluation_id, instruction_set, setting
),

subjects as (
    select
        evaluation_id,
        min(conditions.model) as model,
        min(conditions.snapshot) as snapshot,
        min(conditions.remedy) as remedy,
        min(evaluations.persona) as persona,
        min(conditions.remedy_version) as remedy_version,
        min(conditions.remedy_model) as remedy_model,
        min(conditions.assistant_id) as assistant_id,
        min(evaluations.protocol_id) as protocol_id
    from evaluations
    join conditions using (condition_id)
    group by evaluation_id
)

select
    evaluation_id,
    model,
    snapshot,
    remedy,
    persona,
    instruction_set,
    setting,
    coalesce(tasks, []) as tasks,
    full_performance,
    plain_performance,
    remedy_performance,
    mean_gain as gain,
    steady(greatest(mean_gain - t * sqrt(gain_variance), if(n > 0, -100, null))) as gain_low,
    steady(least(mean_gain + t * sqrt(gain_variance), if(n > 0, 100, null))) as gain_high,
    if(mean_gap > 0, steady(100 * mean_gain / mean_gap), null) as gap_closed,
    steady(100 * fieller_limit(mean_gain, mean_gap, gain_variance, gap_variance, covariance, t ^ 2, -1))
        as gap_closed_low,
    steady(100 * fieller_limit(mean_gain, mean_gap, gain_variance, gap_variance, covariance, t ^ 2, 1))
        as gap_closed_high,
    plain_unreliability,
    remedy_unreliability,
    steady(remedy_unreliability - plain_unreliability) as unreliability_change,
    steady(plain_tokens) as plain_tokens,
    steady(remedy_tokens - plain_tokens) as extra_tokens,
    round(plain_cost_usd, 12) as plain_cost_usd,
    round(remedy_cost_usd - plain_cost_usd, 12) as extra_cost_usd,
    coalesce(n, 0) as n_instructions,
    n_instructions_left_out,
    coalesce(runs_min, 0) as runs_min,
    coalesce(runs_max, 0) as runs_max,
    n_failed,
    n_unfinished,
    remedy_version,
    remedy_model,
    assistant_id,
    protocol_id,
    n_rewritten
from counts
left join figures using (evaluation_id, instruction_set, setting)
join subjects using (evaluation_id);

comment on table remedies is
    'One row is a remedy on a model, set and multi-turn setting, against the same without it and against FULL.';
comment on column remedies.evaluation_id is 'The evaluation with the remedy.';
comment on column remedies.model is 'The alias, else the model id as typed.';
comment on column remedies.snapshot is 'The name given to this version of the model, if any.';
comment on column remedies.remedy is 'The remedy''s name.';
comment on column remedies.instruction_set is 'The set of instructions.';
comment on column remedies.setting is 'The multi-turn setting that it was applied in, such as sharded.';
comment on column remedies.tasks is 'The tasks that the figures rest on, weighted equally.';
comment on column remedies.full_performance is 'Performance in FULL, 0 to 100.';
comment on column remedies.plain_performance is 'Performance in this setting without the remedy.';
comment on column remedies.remedy_performance is 'Performance in this setting with the remedy.';
comment on column remedies.gain is 'remedy_performance minus plain_performance, in points.';
comment on column remedies.gain_low is 'The lower limit of its 95% interval, paired by instruction.';
comment on column remedies.gain_high is 'The upper limit of its 95% interval, paired by instruction.';
comment on column remedies.gap_closed is
    'The gain as a percentage of FULL minus plain; it can be negative or pass 100. Null with no such gap.';
comment on column remedies.gap_closed_low is
    'The lower limit of its paired 95% interval; null where the gap itself may be 0.';
comment on column remedies.gap_closed_high is
    'The upper limit of its paired 95% interval; null where the gap itself may be 0.';
comment on column remedies.plain_unreliability is
    'Unreliability without the remedy, with each instruction cut to equal runs, two or more, on both sides.';
comment on column remedies.remedy_unreliability is
    'Unreliability with the remedy, over the same instructions.';
comment on column remedies.unreliability_change is
    'remedy_unreliability minus plain_unreliability. Below 0 is better.';
comment on column remedies.plain_tokens is
    'The assistant''s tokens, in and out, in a mean conversation without the remedy; null if unknown.';
comment on column remedies.extra_tokens is
    'How many more the assistant and the remedy use together in a mean conversation; null if unknown.';
comment on column remedies.plain_cost_usd is
    'What the assistant costs in a mean conversation without the remedy; null if unknown.';
comment on column remedies.extra_cost_usd is
    'How much more the assistant and the remedy cost together in a mean conversation; null if unknown.';
comment on column remedies.n_instructions is
    'Instructions that the figures rest on: those with a score in FULL, plain and remedied.';
comment on column remedies.n_instructions_left_out is 'Instructions that lack a score in one of those three, or that the setting does not apply to.';
comment on column remedies.runs_min is
    'The fewest completed runs of one of those instructions, with the remedy.';
comment on column remedies.runs_max is
    'The most completed runs of one of those instructions, with the remedy.';
comment on column remedies.n_failed is 'Conversations with the remedy that a fault left without a score.';
comment on column remedies.n_unfinished is
    'Conversations with the remedy that were stopped or are not scored yet.';
comment on column remedies.remedy_version is 'The version that the remedy declares.';
comment on column remedies.remedy_model is 'The model that the remedy asks, if it asks one.';
comment on column remedies.assistant_id is 'Hashes the model with its snapshot, sampling and system prompt.';
comment on column remedies.protocol_id is
    'Hashes the user, the grader and the prompts. Compare only remedies that share it.';
comment on column remedies.persona is 'The persona that the user plays; null for none.';
comment on column remedies.n_rewritten is
    'Scored conversations in which the remedy changed what was sent. With 0, any gain is chance.';
