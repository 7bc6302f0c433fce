-- unique key: evaluation_id, instruction_set, task, setting
create table drop_split as
with results as (
    select evaluations.evaluation_id, instruction_metrics.* replace (evaluations.persona as persona)
    from evaluations
    join instruction_metrics using (condition_id, grading_id)
),

pairs as (
    select
        other.* exclude (performance, aptitude, unreliability),
        in_full.condition_id as full_condition_id,
        in_full.grading_id as full_grading_id,
        coalesce(in_full.n_runs, 0) as n_full_runs,
        -- Percentiles depend on the number of runs.
        least(other.n_runs, n_full_runs) as n_used
    from results as other
    left join (select * from results where setting = 'full') as in_full
        using (evaluation_id, instruction_set, instruction_hash)
    where other.setting <> 'full'
),

at_equal_runs as (
    select
        evaluation_id,
        pairs.instruction_set,
        setting,
        pairs.instruction_hash,
        performance_of(other.score) as performance,
        aptitude_of(other.score) as aptitude,
        unreliability_of(other.score) as unreliability,
        performance_of(in_full.score) as full_performance,
        aptitude_of(in_full.score) as full_aptitude,
        unreliability_of(in_full.score) as full_unreliability
    from pairs
    join stg_numbered_runs as other using (condition_id, grading_id, instruction_set, instruction_hash)
    join stg_numbered_runs as in_full
        on in_full.condition_id = full_condition_id
        and in_full.grading_id = full_grading_id
        and in_full.instruction_set = pairs.instruction_set
        and in_full.instruction_hash = pairs.instruction_hash
        and in_full.run_number = other.run_number
    where n_used > 1
    group by all
),

means as (
    select
        evaluation_id,
        instruction_set,
        task,
        setting,
        min(model) as model,
        min(remedy) as remedy,
        min(persona) as persona,
        count(performance) as n_instructions,
        count(*) as n_asked,
        steady(avg(columns('^(full_)?(performance|aptitude|unreliability)$')))
    from pairs
    left join at_equal_runs using (evaluation_id, instruction_set, setting, instruction_hash)
    group by evaluation_id, instruction_set, task, setting
    having max(n_full_runs) > 0
)

select
    evaluation_id,
    instruction_set,
    model,
    task,
    setting,
    remedy,
    persona,
    n_instructions,
    n_asked - n_instructions as n_instructions_left_out,
    full_performance,
    performance,
    full_aptitude,
    aptitude,
    full_unreliability,
    unreliability,
    steady(full_performance - performance) as performance_drop,
    steady(full_aptitude - aptitude) as drop_from_aptitude,
    steady(performance_drop - drop_from_aptitude) as drop_from_unreliability,
    percent_of(performance - full_performance, full_performance) as performance_change_percent,
    percent_of(aptitude - full_aptitude, full_aptitude) as aptitude_change_percent,
    percent_of(unreliability - full_unreliability, full_unreliability) as unreliability_change_percent
from means;

comment on table drop_split is
    'One row is a task and setting in an evaluation and set: its drop from FULL, as aptitude and unreliability.';
comment on column drop_split.evaluation_id is 'Hashes the assistant and the protocol.';
comment on column drop_split.instruction_set is 'The set of instructions.';
comment on column drop_split.model is 'The alias, else the model id as typed.';
comment on column drop_split.task is 'The task, such as math.';
comment on column drop_split.setting is 'The setting that is compared with FULL.';
comment on column drop_split.n_instructions is
    'Instructions with two completed runs or more here and in FULL. Each is cut to as many first runs as both have.';
comment on column drop_split.n_instructions_left_out is 'The setting''s other instructions.';
comment on column drop_split.full_performance is 'Their mean score in FULL, 0 to 100.';
comment on column drop_split.performance is 'Their mean score in the setting.';
comment on column drop_split.full_aptitude is 'Their mean 90th percentile in FULL.';
comment on column drop_split.aptitude is 'Their mean 90th percentile in the setting.';
comment on column drop_split.full_unreliability is
    'Their mean gap between the 90th and 10th percentiles in FULL.';
comment on column drop_split.unreliability is
    'Their mean gap between the 90th and 10th percentiles in the setting.';
comment on column drop_split.performance_drop is 'Points lost against FULL: the sum of the next two columns.';
comment on column drop_split.drop_from_aptitude is 'Points by which the 90th percentile fell.';
comment on column drop_split.drop_from_unreliability is
    'Points by which the mean fell further behind the 90th percentile.';
comment on column drop_split.performance_change_percent is
    'The change in performance, as a percentage of FULL''s; null if that is 0.';
comment on column drop_split.aptitude_change_percent is 'The same for aptitude.';
comment on column drop_split.unreliability_change_percent is 'The same for unreliability.';
comment on column drop_split.remedy is 'The remedy that wraps the assistant; null for none.';
comment on column drop_split.persona is
    'The persona that the user plays in multi-turn settings; null for none.';
