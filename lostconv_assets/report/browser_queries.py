"""The queries behind the transcript browser's data."""

LONGEST_FIELD = 2_000

# Apart from CHOOSE, so that the two do not need their memory at the same time.
SIZES = """
    create or replace temp table sizes as
    select
        conversation_id,
        sum(strlen(user_message) + strlen(reply) + coalesce(strlen(thinking), 0)
            + coalesce(strlen(sent_json), 0) + coalesce(strlen(steps_json), 0))::bigint as n_bytes
    from turns group by conversation_id"""
# Every condition gives its instructions in one order, so that the settings hold the same ones.
# Those that a page links to go first. Then an instruction's best and worst runs, to set side by side.
CHOOSE = """
    create or replace temp table chosen as
    with old_nights as (
        select condition_id from evaluations join nightly_verdicts using (evaluation_id)
        where night <= (select max(night) from nightly_verdicts) - 7
    ),
    placed as (
        select
            conversation_id, condition_id, instruction_hash, repetition,
            coalesce(n_bytes, 0) as n_bytes,
            conversation_id in (select unnest($wanted::varchar[])) as is_wanted,
            condition_id in (from old_nights) as is_old,
            dense_rank() over (partition by condition_id, instruction_set order by instruction_hash) as place,
            row_number() over (runs order by score desc nulls last, repetition) > 1
                and row_number() over (runs order by score nulls last, repetition desc) > 1 as is_middling
        from conversations left join sizes using (conversation_id)
        window runs as (partition by condition_id, instruction_hash)
    ),
    fitting as (
        from placed
        window queue as (
            order by is_wanted desc, is_old, is_middling, if(is_middling, repetition, 0), place, condition_id,
                repetition
        )
        qualify row_number() over queue <= $most and sum(n_bytes) over queue <= $most_bytes
    )
    select
        conversation_id,
        (sum(n_bytes + 500) over (order by instruction_hash, conversation_id) // $a_file)::int as file
    from fitting"""
TRANSCRIPTS = """
    with reviewed as (
        select
            conversation_id,
            turn,
            list({
                name: name, outcome: outcome, expected: expected_call, differing: differing_arguments,
                awaited: awaited_arguments
            } order by position) as calls
        from tool_calls semi join loading using (conversation_id)
        group by conversation_id, turn
    ),
    unmade as (
        select conversation_id, list(expected_call order by position) as missing
        from missing_calls semi join loading using (conversation_id)
        group by conversation_id
    ),
    judged as (
        select conversation_id, turn, list([verdict, criterion, reason] order by position) as rulings
        from criteria semi join loading using (conversation_id) group by all
    ),
    replayed as (
        select
            conversation_id,
            grading_id,
            list({
                turn: turn, outcome: outcome, edited: [edited_performance, n_edited],
                control: [control_performance, n_control]
            }) as tried
        from blame semi join loading using (conversation_id)
        group by conversation_id, grading_id
    ),
    blamed as (
        select
            conversation_id,
            grading_id,
            {
                status: status, cause: cause, turn: decisive_turn, reason: reason, tried: tried,
                said: [said_performance, n_said], concat: [concat_performance, n_concat],
                "full": [full_performance, n_full]
            } as finding
        from blame_causes semi join loading using (conversation_id)
        left join replayed using (conversation_id, grading_id)
    ),
    played as (
        select
            conversation_id,
            list({
                turn: turn, shard: shard_id, user: user_message, reply: reply, thinking: thinking,
                sent: sent_json, label: label, finish: finish_reason, isCounted: is_counted,
                isPlanted: is_planted, twist: twist, flags: user_flags, fallback: user_fallback,
                isAttempt: attempts.turn is not null, score: score, loggedScore: logged_score,
                answer: if(steps_json is null, answer, null), criteria: rulings,
                tools: if(
                    steps_json is null,
                    null,
                    {steps: steps_json, calls: coalesce(calls, []), awaitsConfirmation: awaits_confirmation}
                )
            }) as turns
        from (from turns semi join loading using (conversation_id)) as turns
        left join (from attempts semi join loading using (conversation_id)) as attempts
            using (conversation_id, turn)
        left join reviewed using (conversation_id, turn) left join judged using (conversation_id, turn)
        group by conversation_id
    )
    select file, to_json({
        id: conversation_id, grading: grading_id, status: status, endReason: end_reason, error: error,
        score: score, loggedScore: logged_score, turns: list_sort(coalesce(turns, [])), missing: missing,
        blame: finding
    })
    from loading join conversations using (conversation_id) left join played using (conversation_id)
    left join unmade using (conversation_id) left join blamed using (conversation_id, grading_id)
    order by file, conversation_id"""
INDEX = """
    with labelled as (
        select conversation_id, list_sort(list(distinct label)) as labels
        from turns semi join chosen using (conversation_id)
        where is_counted and label is not null
        group by conversation_id
    )
    select
        conversation_id, condition_id, grading_id, instruction_set, instruction_hash, repetition, status,
        score, n_turns, coalesce(labels, []) as labels,
        conversation_id in (select conversation_id from attempts) as has_attempt, cause, file
    from chosen join conversations using (conversation_id) left join labelled using (conversation_id)
    left join (select conversation_id, grading_id, cause from blame_causes)
        using (conversation_id, grading_id)
    order by task, instruction_id, model, setting, condition_id, repetition"""
RUNS = """
    with runs as (
        select
            condition_id, grading_id, instruction_set, instruction_hash,
            list({repetition: repetition, id: conversation_id, status: status, score: score}) as runs
        from graded_conversations
        group by all
    ),
    axes as (
        select instruction_set, instruction_hash, instruction_json ->> '$.fields.axis' as axis
        from instructions where task = 'multichallenge' and is_valid
    )
    select condition_id, grading_id, instruction_set, to_json({
        hash: instruction_hash, id: instruction_id, nRuns: n_runs, performance: performance,
        aptitude: aptitude, unreliability: unreliability, runs: list_sort(runs), axis: axis
    }) as row
    from instruction_metrics join runs using (condition_id, grading_id, instruction_set, instruction_hash)
    left join axes using (instruction_set, instruction_hash)
    order by condition_id, grading_id, instruction_set, performance nulls last,
        instruction_id, instruction_hash"""
INSTRUCTIONS = f"""
    with played as (
        select instruction_hash, min(instruction_id) as instruction_id from instruction_metrics group by all
    ),
    records as (
        select instruction_hash, min(instruction_json) as record
        from instructions semi join played using (instruction_hash) group by all
    ),
    parts as (
        select
            instruction_hash,
            list({{id: shard_id, text: left(text, {LONGEST_FIELD}), length: length(text)}} order by position)
                as shards
        from shards group by all
    )
    select
        instruction_hash, instruction_id, coalesce(shards, []) as shards,
        (record -> 'fields')::varchar as fields
    from played left join records using (instruction_hash) left join parts using (instruction_hash)
    order by instruction_hash"""
NIGHTS = """
    select
        sample.condition_id,
        max(night)::varchar as night,
        max(night) = (select max(night) from nightly_verdicts) as is_last_night,
        list_sort(list(distinct baseline.condition_id)) as baselines
    from nightly_verdicts
    join evaluations as sample using (evaluation_id)
    join evaluations as baseline
        on baseline.evaluation_id = baseline_evaluation_id
        and (baseline.task, baseline.setting) = (sample.task, sample.setting)
    where baseline.condition_id <> sample.condition_id
    group by sample.condition_id"""
