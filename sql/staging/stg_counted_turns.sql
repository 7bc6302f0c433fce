-- A counted turn of a completed conversation, in each of its sets and under each of its gradings.
-- The analyses read turns through this view alone. It holds only the partitions that are being built.
create temp view stg_counted_turns as
with listed as (
    select conversation_id, grading_id, unnest(attempts, recursive := true)
    from parquet_scores
),

-- A reply is read here, before any join, since a join can hold all of one side in memory.
read_turns as (
    select
        conversation_id,
        turn,
        shard_id,
        user_message,
        length(reply) as reply_chars,
        if(ends_with(partition_id, '/math'), results_in(reply), []) as math_results,
        if(ends_with(partition_id, '/math'), prose_numbers(suppositions_in(reply)), []) as math_suppositions,
        if(
            ends_with(partition_id, '/summary'),
            flatten([documents_cited(line) for line in string_split(reply, chr(10))]),
            []
        ) as summary_citations
    from turns
    where is_being_built(partition_id)
        and not is_planted
        and steps_json is null -- where calls are the answer, tool_use is the analysis
)

select
    graded.condition_id,
    grading_id,
    graded.instruction_set,
    graded.model,
    graded.task,
    graded.setting,
    graded.remedy,
    graded.persona,
    graded.partition_id,
    conditions.user_mode <> 'none' as is_multi_turn,
    conversation_id,
    graded.instruction_hash,
    graded.repetition,
    graded.score as conversation_score,
    turn,
    turns.shard_id,
    turns.user_message,
    turns.reply_chars,
    turns.math_results,
    turns.math_suppositions,
    turns.summary_citations,
    labels.label,
    listed.turn is not null as is_attempt,
    listed.answer,
    listed.score as attempt_score
from read_turns as turns
join graded_conversations as graded using (conversation_id)
join conditions using (condition_id)
-- Not the published labels and attempts, which are those of the latest grading alone.
left join parquet_extracted_answers as labels using (conversation_id, grading_id, turn)
left join listed using (conversation_id, grading_id, turn)
where is_being_built(graded.partition_id)
    and graded.status = 'completed'
    and turn <= graded.n_turns;
