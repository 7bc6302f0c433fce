"""The three protocols of batch_servers.py: a request's dialogue in OpenAI's shape, and a reply's body."""

import json

from tests.support.vendors import text_of

STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


def chat_messages(body):
    return [each | {"content": each.get("content") and text_of(each["content"])} for each in body["messages"]]


def chat_completion(reply, billed):
    message = {"role": "assistant", "content": reply.text}
    if reply.tool_calls:
        message["tool_calls"] = reply.tool_calls
    read, written = billed.prompt_tokens, billed.completion_tokens
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": billed.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": _usage(reply, usage),
    }


def response_messages(body):
    messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
    for item in body["input"]:
        if item.get("type") == "function_call":
            _add_call(messages, item["call_id"], item["name"], item["arguments"])
        elif item.get("type") == "function_call_output":
            messages.append(_tool_result(item["call_id"], item["output"]))
        elif "role" in item:
            messages.append({"role": item["role"], "content": text_of(item["content"])})
    return messages


def response_object(reply, billed):
    text = {"type": "output_text", "text": reply.text, "annotations": []}
    message = {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [text],
    }
    calls = [
        {"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]}
        for call in reply.tool_calls or []
    ]
    read, written = billed.prompt_tokens, billed.completion_tokens
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reply.finish_reason)
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": billed.body["model"],
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": [message, *calls] if reply.text else calls,
        "usage": _usage(
            reply, {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        ),
    }


def anthropic_messages(body):
    messages = [{"role": "system", "content": text_of(body["system"])}] if body.get("system") else []
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "text":
                messages.append({"role": message["role"], "content": block["text"]})
            elif block["type"] == "tool_use":
                _add_call(messages, block["id"], block["name"], json.dumps(block["input"]))
            elif block["type"] == "tool_result":
                messages.append(_tool_result(block["tool_use_id"], block["content"]))
    return messages


def anthropic_message(reply, billed):
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    for call in reply.tool_calls or []:
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        content.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": billed.body["model"],
        "content": content,
        "stop_reason": "tool_use" if reply.tool_calls else STOP_REASONS.get(reply.finish_reason, "end_turn"),
        "usage": _usage(
            reply, {"input_tokens": billed.prompt_tokens, "output_tokens": billed.completion_tokens}
        ),
    }


def _usage(reply, counted):
    return counted if reply.usage is True else reply.usage or None


def _tool_result(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": text_of(content)}


def _add_call(messages, call_id, name, arguments):
    if messages[-1]["role"] != "assistant":
        messages.append({"role": "assistant", "content": None})
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    messages[-1].setdefault("tool_calls", []).append(call)
