-- unique key: sweep_id, setting, temperature, user_temperature
create table temperature_sweeps as
with arms as (
    select
        evaluation_id,
        max(user_temperature) as user_temperature,
        -- All that an evaluation's tasks share, but for the two temperatures.
        min(
            to_json((
                origin, model, model_id, snapshot, max_tokens, system_prompt, extra_json, evaluations.user_model
            ))::varchar
        ) as all_else,
        max(labeller) filter (labeller <> 'rules') as labeller,
        bool_or(plays_on) as plays_on,
        if(bool_or(native_tools), 'native tools', '') as form
    from evaluations
    join conditions using (condition_id)
    left join gradings using (grading_id)
    where evaluations.remedy is null and evaluations.persona is null and temperature is not null
    group by evaluation_id
),

-- A single turn has no user, so arms that differ only in the user's temperature share it.
results as (
    select
        left(sha256(to_json((all_else, labeller, arms.plays_on, instruction_set))::varchar || form), 16)
            as sweep_id,
        instruction_set,
        conditions.model,
        conditions.setting,
        conditions.task,
        conditions.temperature,
        if(conditions.setting = 'sharded', arms.user_temperature, null) as user_temperature,
        condition_id,
        grading_id,
        prompts_hash,
        instruction_hash,
        n_runs,
        min(evaluation_id) as evaluation_id
    from stg_evaluated_instructions
    join arms using (evaluation_id)
    join conditions using (condition_id)
    where n_runs > 1
    group by all
),

-- One arm has often been run on more instructions than the others, or more times.
paired as (
    select * replace (min(n_runs) over instruction as n_runs)
    from results
    window
        sweep as (partition by sweep_id, setting),
        instruction as (partition by sweep_id, setting, instruction_hash, grading_id, prompts_hash)
    qualify count(distinct (temperature, user_temperature)) over instruction
        = greatest(count(distinct (temperature, user_temperature)) over sweep, 2)
),

at_equal_runs as (
    select
        paired.*,
        performance_of(score) as performance,
        aptitude_of(score) as aptitude,
        unreliability_of(score) as unreliability
    from paired
    join stg_numbered_runs using (condition_id, grading_id, instruction_set, instruction_hash)
    where run_number <= n_runs
    group by all
),

by_task as (
    select
        sweep_id, instruction_set, model, setting, temperature, user_temperature, task,
        min(evaluation_id) as evaluation_id,
        count(distinct (condition_id, grading_id)) = 1 as is_alike,
        count(*) as n_instructions,
        min(n_runs) as runs_min,
        max(n_runs) as runs_max,
        avg(performance) as performance,
        avg(aptitude) as aptitude,
        avg(unreliability) as unreliability
    from at_equal_runs
    group by all
)

select
    sweep_id,
    instruction_set,
    model,
    setting,
    temperature,
    user_temperature,
    min(evaluation_id) as evaluation_id,
    list_sort(list(task)) as tasks,
    steady(avg(performance)) as performance,
    steady(avg(aptitude)) as aptitude,
    steady(avg(unreliability)) as unreliability,
    sum(n_instructions)::bigint as n_instructions,
    min(runs_min) as runs_min,
    max(runs_max) as runs_max
from by_task
group by sweep_id, instruction_set, model, setting, temperature, user_temperature
having bool_and(is_alike);

comment on table temperature_sweeps is
    'One row is a setting at one temperature, among evaluations that differ in nothing else. Tasks are weighted equally.';
comment on column temperature_sweeps.sweep_id is
    'Hashes the assistant, the user and the set, without their temperatures. Compare only rows that share it.';
comment on column temperature_sweeps.instruction_set is 'The set of instructions.';
comment on column temperature_sweeps.model is 'The alias, else the model id as typed.';
comment on column temperature_sweeps.setting is 'full, concat or sharded.';
comment on column temperature_sweeps.temperature is 'The assistant''s temperature.';
comment on column temperature_sweeps.user_temperature is
    'The temperature of the model that plays the user; null in a single turn, and for a scripted user.';
comment on column temperature_sweeps.evaluation_id is 'An evaluation that holds these conversations.';
comment on column temperature_sweeps.tasks is 'The tasks that the figures rest on.';
comment on column temperature_sweeps.performance is 'The mean score, 0 to 100.';
comment on column temperature_sweeps.aptitude is 'The mean 90th percentile of an instruction''s runs.';
comment on column temperature_sweeps.unreliability is 'The mean gap between the 90th and 10th percentiles.';
comment on column temperature_sweeps.n_instructions is
    'Instructions with two completed runs or more at every temperature in this setting. Each is cut to as many first runs as all the temperatures have.';
comment on column temperature_sweeps.runs_min is 'The fewest runs that are used of one of those instructions.';
comment on column temperature_sweeps.runs_max is 'The most runs that are used of one of those instructions.';
