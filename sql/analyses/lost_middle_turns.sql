-- unique key: condition_id, grading_id, instruction_set, turn, shown_turn
create table lost_middle_turns as
with summaries as (
    select
        condition_id, grading_id, instruction_set, model, task, setting, remedy, persona, partition_id,
        conversation_id,
        instruction_hash,
        turn,
        shard_id,
        summary_citations
    from stg_counted_turns
    where task = 'summary' and is_multi_turn
),

listed as (
    select
        instruction_set,
        instruction_hash,
        unnest(
            from_json(
                instruction_json -> 'shards', '[{"shard_id": "bigint", "fields": {"doc_idxs": ["bigint"]}}]'
            ),
            recursive := true
        )
    from instructions
    where task = 'summary'
),

shown as (
    select conversation_id, grading_id, instruction_set, document, min(turn) as shown_turn
    from (
        select conversation_id, grading_id, instruction_set, turn, unnest(doc_idxs) as document
        from summaries
        join listed using (instruction_set, instruction_hash, shard_id)
    )
    group by all
),

citations as (
    select * exclude (summary_citations), unnest(summary_citations) as document
    from summaries
),

counts as (
    select
        condition_id, grading_id, instruction_set, model, task, setting, remedy, persona, partition_id,
        turn,
        case when shown_turn <= turn then shown_turn end as shown_turn,
        count(*) as n_citations
    from citations
    left join shown using (conversation_id, grading_id, instruction_set, document)
    group by all
)

select
    condition_id,
    grading_id,
    instruction_set,
    model,
    task,
    setting,
    remedy,
    persona,
    turn,
    shown_turn,
    n_citations,
    percent_of(n_citations, sum(n_citations) over (partition by condition_id, grading_id, instruction_set, turn))
        as citation_percent,
    partition_id
from counts;

comment on table lost_middle_turns is
    'One row is the citations, in one turn''s summaries, of the documents that were first shown in one turn.';
comment on column lost_middle_turns.condition_id is
    'Hashes everything that is sent, apart from the instruction.';
comment on column lost_middle_turns.grading_id is 'Hashes the labeller, the judge and the scorer version.';
comment on column lost_middle_turns.instruction_set is 'The set of instructions.';
comment on column lost_middle_turns.model is 'The alias, else the model id as typed.';
comment on column lost_middle_turns.task is 'The task, such as math.';
comment on column lost_middle_turns.setting is 'How the instruction is delivered, such as full or sharded.';
comment on column lost_middle_turns.turn is 'The turn of the summary, from 1.';
comment on column lost_middle_turns.shown_turn is
    'The turn that first showed the document; null if none had yet.';
comment on column lost_middle_turns.n_citations is 'Citations, counting a document once a line.';
comment on column lost_middle_turns.citation_percent is
    'Their share of all the citations at this turn, 0 to 100.';
comment on column lost_middle_turns.partition_id is
    'The model folder and task whose Parquet files the row comes from.';
comment on column lost_middle_turns.remedy is 'The remedy that wraps the assistant; null for none.';
comment on column lost_middle_turns.persona is
    'The user''s persona; null for none. A translated single turn has its language: in German.';
