-- unique key: conversation_id
create table forgotten_conversations as
select
    conversation_id,
    condition_id,
    partition_id
from parquet_transcripts
join stg_forgotten using (condition_id)
where is_whole or list_has_all(forgotten_gradings, grading_ids);

comment on table forgotten_conversations is
    'One row is a conversation that `lostconv forget` took out of the results. Its calls stay in llm_calls.';
comment on column forgotten_conversations.conversation_id is
    'Hashes the condition, the instruction''s content and the repetition.';
comment on column forgotten_conversations.condition_id is
    'Hashes everything that is sent, apart from the instruction.';
comment on column forgotten_conversations.partition_id is
    'The model folder and task whose Parquet files the row comes from.';
