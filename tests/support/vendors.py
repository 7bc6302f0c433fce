"""Loopback servers that each speak one provider's protocol, and refuse what that provider refuses.

Each passes the dialogue, in OpenAI's shape, to `respond`, and wraps the text that it returns.
"""

import re

from tests.support.nights import ListingProvider
from tests.support.provider import Received, Status

KEY = "key-of-the-test"


class Vendor(ListingProvider):
    def __init__(self, respond):
        super().__init__(self._serve, page=lambda query: self.listing())
        self.answer, self.refusals = respond, []

    @property
    def origin(self):
        return self.url.removesuffix("/v1")

    def listing(self):
        return {"object": "list", "data": []}

    def _serve(self, request):
        outcome = self.serve(request)
        if isinstance(outcome, Status):
            self.refusals.append(outcome)
            return outcome
        return Status(200, outcome)

    def say(self, messages):
        """The reply, and the tokens read and written."""
        plain = [{"role": each["role"], "content": text_of(each["content"])} for each in messages]
        text = self.answer(Received({"messages": plain}, {}, ""))
        return text, n_tokens(plain), 1 + len(text) // 4

    def completion(self, body):
        text, read, written = self.say(body["messages"])
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        return {
            "id": "c",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [choice],
            "usage": usage,
        }


def text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def n_tokens(messages):
    return 1 + sum(len(each["content"]) for each in messages) // 4


class OpenAI(Vendor):
    """Its models are reasoning models."""

    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}

    def serve(self, request):
        if request.path != "/v1/chat/completions":
            return Status(404)
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return Status(401, "Incorrect API key provided.")
        return self.reasoned(request.body)

    def reasoned(self, body):
        if "max_tokens" in body:
            return Status(
                400,
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
            )
        if body.get("temperature", 1) != 1:
            return Status(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return self.completion(body)


class Azure(OpenAI):
    def environment(self):
        return {"AZURE_API_BASE": self.origin, "AZURE_API_KEY": KEY}

    def serve(self, request):
        if not re.fullmatch(r"/openai/(deployments/[^/]+|v1)/chat/completions", request.path):
            return Status(404, "Resource not found")
        if request.headers.get("api-key") != KEY:
            return Status(401, "Access denied due to invalid subscription key.")
        return self.reasoned(request.body)


class OpenRouter(Vendor):
    USD_A_CALL = 0.0007

    def environment(self):
        return {"OPENROUTER_API_BASE": f"{self.origin}/api/v1", "OPENROUTER_API_KEY": KEY}

    def serve(self, request):
        if request.path != "/api/v1/chat/completions":
            return Status(404)
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return Status(401, "No auth credentials found")
        body = self.completion(request.body)
        body["usage"]["cost"] = self.USD_A_CALL
        return body


class Anthropic(Vendor):
    def environment(self):
        return {"ANTHROPIC_API_BASE": self.origin, "ANTHROPIC_API_KEY": KEY}

    def serve(self, request):
        body = request.body
        if request.path != "/v1/messages":
            return Status(404)
        if request.headers.get("x-api-key") != KEY:
            return Status(401, "invalid x-api-key")
        if body.get("temperature", 1) != 1:
            return Status(400, "`temperature` may only be set to 1 for this model.")
        if body["max_tokens"] <= body.get("thinking", {}).get("budget_tokens", 0):
            return Status(400, "`max_tokens` must be greater than `thinking.budget_tokens`.")
        system = [{"role": "system", "content": body["system"]}] if body.get("system") else []
        text, read, written = self.say(system + body["messages"])
        thought = {"type": "thinking", "thinking": "Perhaps 7.", "signature": "s"}
        return {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [thought, {"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": read, "output_tokens": written},
        }


class Gemini(Vendor):
    def environment(self):
        return {"GEMINI_API_BASE": f"{self.origin}/v1beta", "GEMINI_API_KEY": KEY}

    def serve(self, request):
        body = request.body
        if not (route := re.fullmatch(r"/v1beta/models/(.+):generateContent", request.path)):
            return Status(404)
        if request.headers.get("x-goog-api-key") != KEY:
            return Status(400, "API key not valid. Please pass a valid API key.")
        if route[1] == "gemini-3.8-flash" and "temperature" in body["generationConfig"]:
            return Status(400, "temperature is not supported by this model.")
        system = body.get("system_instruction") or body.get("systemInstruction")
        turns = ([system | {"role": "system"}] if system else []) + body["contents"]
        text, read, written = self.say(
            [{"role": each["role"].replace("model", "assistant"), "content": each["parts"]} for each in turns]
        )
        usage = {"promptTokenCount": read, "candidatesTokenCount": written, "totalTokenCount": read + written}
        return {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}],
            "usageMetadata": usage,
            "modelVersion": route[1],
        }


class Ollama(Vendor):
    """Like the real one, it drops the early turns of a long prompt unless it is told not to."""

    USUAL_CONTEXT, TRAINED_CONTEXT = 4096, 32768

    def environment(self):
        return {"OLLAMA_API_BASE": self.origin}

    def listing(self):
        return {"models": []}

    @property
    def chats(self):
        return [request for request in self.requests if request.path == "/api/chat"]

    def serve(self, request):
        body = request.body
        if request.path == "/api/show":
            return {"model_info": {"llama.context_length": self.TRAINED_CONTEXT}, "template": ""}
        if request.path != "/api/chat":
            return Status(404)
        context = min(body["options"].get("num_ctx", self.USUAL_CONTEXT), self.TRAINED_CONTEXT)
        messages = body["messages"]
        if n_tokens(messages) > context and body.get("truncate") is False:
            return Status(400, {"error": "the input length exceeds the context length"})
        while n_tokens(messages) > context and len(messages) > 1:
            messages = messages[1:]
        text, read, written = self.say(messages)
        return {
            "model": body["model"],
            "done": True,
            "done_reason": "stop",
            "message": {"role": "assistant", "content": text},
            "prompt_eval_count": read,
            "eval_count": written,
        }


class Vllm(Vendor):
    def __init__(self, respond, name="Qwen/Qwen3-8B"):
        super().__init__(respond)
        self.name = self.root = name

    def environment(self):
        return {"HOSTED_VLLM_API_BASE": self.url}

    def listing(self):
        return {"object": "list", "data": [{"id": self.name, "owned_by": "vllm", "root": self.root}]}

    def serve(self, request):
        if request.path != "/v1/chat/completions" or request.body["model"] != self.name:
            return Status(404, f"The model `{request.body['model']}` does not exist.")
        return self.completion(request.body)
