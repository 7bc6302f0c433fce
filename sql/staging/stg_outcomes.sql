-- How a conversation stands under one of the gradings that it was asked for.
create temp view stg_outcomes as
with asked as (
    select
        partition_id,
        conversation_id,
        condition_id,
        instruction_hash,
        repetition,
        instruction_sets,
        halt_reason,
        error,
        created_at,
        logged_score,
        logged_cost_usd,
        len(turns) as n_stored_turns,
        coalesce([each.turn for each in tool_turns if each.steps_json <> '[]'], []) as turns_with_calls,
        [stored.turn for stored in turns if stored.user_fallback is not null] as user_fallback_turns,
        [stored.turn for stored in turns if stored.finish_reason = 'length'] as cut_off_turns,
        -- Not a refusal by a filter or for length, which has an end reason of its own.
        [
            stored.turn for stored in turns
            if not regexp_matches(stored.reply, '\S') and stored.finish_reason in ('stop', 'length')
                and stored.turn not in turns_with_calls
        ] as empty_turns,
        [stored.turn for stored in turns if stored.is_planted] as planted_turns,
        [{'turn': stored.turn, 'twist': stored.twist} for stored in turns if stored.twist is not null] as twists,
        unnest(grading_ids) as grading_id,
        generate_subscripts(grading_ids, 1) as grading_number
    from parquet_transcripts
)

select
    asked.* exclude (halt_reason, error, n_stored_turns, turns_with_calls),
    coalesce(scores.status, 'unfinished') as status,
    coalesce(scores.end_reason, asked.halt_reason, 'not_scored') as end_reason,
    if(scores.status is null, asked.error, scores.error) as error,
    coalesce(scores.n_turns, asked.n_stored_turns) as n_turns,
    scores.score,
    scores.best_score
from asked
anti join (select condition_id, unnest(forgotten_gradings) as grading_id from stg_forgotten)
    using (condition_id, grading_id)
left join parquet_scores as scores using (conversation_id, grading_id);
