"""Reads LiteLLM's exceptions."""

from collections.abc import Iterator

from lostconv_assets.llm.failures import NO_TOOLS
from lostconv_assets.llm.transport import HttpError, LibraryKind, NoReply

# By name, since LiteLLM and the OpenAI SDK each bring their own HTTP library.
CONNECT_ERRORS = {"ConnectError", "ConnectTimeout", "ClientConnectorError", "ConnectionTimeoutError"}
SETUP_ERRORS = {"ImportError", "NoCredentialsError", "DefaultCredentialsError", "ProfileNotFound"}
LIBRARY_KINDS: dict[str, LibraryKind] = {
    "ContextWindowExceededError": "context_overflow",
    "ContentPolicyViolationError": "content_filter",
}


def translated(error: Exception) -> HttpError | NoReply:
    """What happened on the wire. LiteLLM's own classes call a refused connection a 500."""
    causes = list(_causes(error))
    library_kind = LIBRARY_KINDS.get(type(error).__name__)
    for cause in reversed(causes):
        if isinstance(cause, NoReply):
            return cause
        response = getattr(cause, "response", None)
        if type(cause).__name__.endswith("HTTPStatusError") and response is not None:
            try:
                text = response.text
            except RuntimeError:  # the body was never read
                text = str(error)
            return HttpError(response.status_code, text, response.headers, library_kind)
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    detail = str(causes[-1]) or str(error).partition("\n")[0]
    if "UnsupportedParamsError" in kinds and NO_TOOLS.search(str(error)):
        return NoReply("setup", "LiteLLM says that it does not support tools")
    if kinds & SETUP_ERRORS:
        return NoReply("setup", detail)
    if kinds & CONNECT_ERRORS:
        return NoReply("unreachable", detail)
    status = getattr(error, "status_code", None)
    if status == 408:
        return NoReply("timeout", detail)
    if isinstance(status, int) and 400 <= status < 500:
        headers = getattr(error, "litellm_response_headers", None) or {}
        return HttpError(status, str(error), headers, library_kind)
    return NoReply("broken", f"no readable reply ({type(causes[-1]).__name__}: {detail})")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
