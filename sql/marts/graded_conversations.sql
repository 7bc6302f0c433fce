-- unique key: conversation_id, instruction_set, grading_id
-- join order: as written
-- The wide rows then pass through once, and only narrow ones are held in memory.
create table graded_conversations as
with latest as (
    select
        conversation_id,
        condition_id,
        instruction_hash,
        max(grading_number) as latest_number,
        -- An older grading's verdict can date from before the model's context was enlarged.
        arg_max(status = 'skipped', grading_number) as cannot_fit
    from stg_asked_gradings
    left join parquet_scores using (conversation_id, grading_id)
    group by all
),

-- Skipped in one setting is skipped in all, so that settings stay paired.
skipped as (
    select distinct [assistant_id, framing_hash, instruction_hash] as skipped_key
    from latest
    join conditions using (condition_id)
    where cannot_fit
),

labels as (
    select
        conversation_id,
        grading_id,
        count(label) as n_labelled,
        count(*) filter (label_source = 'fallback') as n_fallbacks
    from parquet_extracted_answers
    left join (select conversation_id, grading_id, n_turns from parquet_scores) using (conversation_id, grading_id)
    where turn <= n_turns or n_turns is null
    group by conversation_id, grading_id
),

costs as (
    select
        conversation_id,
        grading_id,
        sum(calls.cost_usd) as priced_usd,
        count(*) - count(calls.cost_usd) as n_unpriced_calls
    from stg_paid_calls as calls
    join stg_asked_gradings using (conversation_id)
    left join gradings using (grading_id)
    where calls.grader_id is null or calls.grader_id = gradings.grader_id
    group by conversation_id, grading_id
),

tallies as materialized (
    select
        conversation_id,
        grading_id,
        grading_number = latest_number as is_latest_grading,
        n_labelled,
        n_fallbacks,
        priced_usd,
        n_unpriced_calls
    from stg_asked_gradings
    join latest using (conversation_id)
    left join labels using (conversation_id, grading_id)
    left join costs using (conversation_id, grading_id)
),

outcomes as (
    select
        stg_outcomes.*,
        conditions.origin,
        conditions.model,
        conditions.task,
        conditions.setting,
        conditions.remedy,
        conditions.persona,
        gradings.grader_id,
        skipped_key is not null as is_skipped
    from stg_outcomes
    join conditions using (condition_id)
    left join gradings using (grading_id)
    left join skipped on skipped_key = [assistant_id, framing_hash, instruction_hash]
),

in_each_set as (
    select
        *,
        unnest(instruction_sets) as instruction_set,
        status = 'completed' and not is_skipped as has_score
    from outcomes
)

select
    conversation_id,
    instruction_set,
    grading_id,
    instruction_set = instruction_sets[1] as is_first_set,
    is_latest_grading,
    condition_id,
    grader_id,
    origin,
    model,
    in_each_set.task,
    setting,
    remedy,
    persona,
    instruction_hash,
    instructions.instruction_id,
    repetition,
    if(is_skipped, 'skipped', status) as status,
    if(is_skipped, 'prompt_too_long', end_reason) as end_reason,
    error,
    n_turns,
    len(planted_turns) as n_planted_turns,
    twists[-1].twist as twist,
    twists[-1].turn as twist_turn,
    if(has_score, score, null) as score,
    if(has_score, best_score, null) as best_score,
    logged_score,
    len([turn for turn in user_fallback_turns if turn <= n_turns]) as n_user_fallbacks,
    coalesce(n_fallbacks, 0) as n_label_fallbacks,
    n_turns - len(planted_turns) - coalesce(n_labelled, 0) as n_unlabelled,
    len([turn for turn in cut_off_turns if turn <= n_turns]) as n_cut_off,
    known_cost(coalesce(priced_usd, 0), coalesce(tallies.n_unpriced_calls, 0)) as cost_usd,
    coalesce(tallies.n_unpriced_calls, 0) as n_unpriced_calls,
    logged_cost_usd,
    created_at,
    partition_id,
    has_score and n_turns = len([turn for turn in (empty_turns || planted_turns) if turn <= n_turns])
        as is_all_empty
from in_each_set
left join instructions using (instruction_set, instruction_hash)
join tallies using (conversation_id, grading_id);

comment on table graded_conversations is
    'One row is a conversation in one of its sets, under one of its gradings. Metrics count these.';
comment on column graded_conversations.conversation_id is
    'Hashes the condition, the instruction''s content and the repetition.';
comment on column graded_conversations.instruction_set is 'The set of instructions.';
comment on column graded_conversations.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column graded_conversations.is_first_set is 'True for the set that it was first asked for in.';
comment on column graded_conversations.is_latest_grading is
    'True for the grading that it was last asked for under.';
comment on column graded_conversations.condition_id is
    'Hashes everything that is sent, apart from the instruction.';
comment on column graded_conversations.grader_id is
    'Hashes the labeller and the judge, without the scorer version.';
comment on column graded_conversations.model is 'The alias, else the model id as typed.';
comment on column graded_conversations.task is 'The task, such as math.';
comment on column graded_conversations.setting is
    'How the instruction is delivered, such as full or sharded.';
comment on column graded_conversations.instruction_hash is 'Hashes the instruction''s content.';
comment on column graded_conversations.instruction_id is 'The task_id in the instruction file.';
comment on column graded_conversations.repetition is 'Which run of the instruction this is, from 1.';
comment on column graded_conversations.status is
    'completed, failed, unfinished, skipped where a first prompt cannot fit, or not_applicable to the setting.';
comment on column graded_conversations.end_reason is
    'Why it ended or was left, such as solved, out_of_shards, error or budget.';
comment on column graded_conversations.error is 'The fault, if there was one.';
comment on column graded_conversations.n_turns is 'The turns up to its end, any planted ones included.';
comment on column graded_conversations.score is
    'The last attempt''s score, 0 to 100; 0 with no attempt; null unless completed.';
comment on column graded_conversations.best_score is 'The best attempt''s score; null unless completed.';
comment on column graded_conversations.n_user_fallbacks is
    'Counted turns where a model user''s message was replaced by the shard''s words.';
comment on column graded_conversations.n_label_fallbacks is
    'Counted turns where a model''s label was unusable and rules stood in.';
comment on column graded_conversations.n_cut_off is 'Counted replies that ran into the token limit.';
comment on column graded_conversations.cost_usd is
    'What the priced calls cost; null if that is nothing and some have no price.';
comment on column graded_conversations.n_unpriced_calls is
    'Calls whose cost is unknown, and missing from cost_usd.';
comment on column graded_conversations.created_at is 'When it was first played.';
comment on column graded_conversations.partition_id is
    'The model folder and task whose Parquet files the row comes from.';
comment on column graded_conversations.origin is 'simulated by lostconv, or imported from a log.';
comment on column graded_conversations.logged_score is
    'The score that an imported log gives, on our scale of 0 to 100.';
comment on column graded_conversations.n_unlabelled is 'Counted turns with no label.';
comment on column graded_conversations.logged_cost_usd is
    'What an imported log says that it cost. It is no part of cost_usd.';
comment on column graded_conversations.remedy is
    'The remedy that wraps the assistant; null for none. Filter or group by it, as by setting.';
comment on column graded_conversations.n_planted_turns is
    'Those of n_turns whose reply was planted, and is not the model''s.';
comment on column graded_conversations.twist is
    'In a recovery setting, the last twist that it reached; see turns.twist.';
comment on column graded_conversations.twist_turn is 'The turn of that twist.';
comment on column graded_conversations.is_all_empty is
    'True if it is scored, and none of its replies has any text. Suspect the set-up.';
comment on column graded_conversations.persona is
    'The user''s persona; null for none. A translated single turn has its language: in German.';
