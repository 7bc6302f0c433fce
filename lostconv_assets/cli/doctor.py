"""`lostconv doctor`: tries everything that the same `run` would need, before money is spent."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from lostconv_assets.api.launcher import prepare, validation_warnings
from lostconv_assets.calls import question, with_system_prompt
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.config.models import Model
from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.llm.catalogue import context_tokens
from lostconv_assets.llm.failures import diagnose
from lostconv_assets.llm.ids import LOCAL, split_id
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.llm.pricing import price
from lostconv_assets.llm.transport import HttpError, NoReply
from lostconv_assets.runner.batches.tracker import service_of
from lostconv_assets.runner.first_replies import why_no_answer
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_access import ModelAccess
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.notices import notices
from lostconv_assets.runner.planner import check_grading, longest_full_prompt
from lostconv_assets.runner.roles import choose_helpers
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.tasks.calling.base import offers_tools
from lostconv_assets.tasks.calling.schemas import as_tool
from lostconv_assets.text import plain

LEAST_FREE_BYTES = 2**30
PROBE_SECONDS = 90
"""For a model that thinks slowly. One that shows no sign of life fails sooner."""
PROBE_TOOL = as_tool({"name": "get_time", "description": "The time of day."}, "get_time")


class Caution(Exception):
    """The run would go ahead, but not quite as asked."""


def doctor(models: list[str] | None, no_calls: bool, **flags: Any) -> int:
    launch, model_runs = prepare(models, flags, Home.from_environment(), load_config(), TerminalWatcher())
    has_data = _check("data", partial(_data, launch))
    checks: dict[str, Callable[[], str]] = {"storage": partial(_storage, launch)}
    speakers = [each.assistant for each in model_runs]
    speakers += [helper for each in model_runs for helper in choose_helpers(launch, each.assistant)]
    for speaker in speakers:
        checks[f"{speaker.model.name} as {speaker.role}"] = partial(_model, launch, speaker, no_calls)
    if has_data:
        checks |= {f"{each.assistant.model.name} context": partial(_context, each) for each in model_runs}
        checks |= {f"{task} scorer": partial(_scorer, model_runs[0], task) for task in launch.selection}
    passed = [has_data, *(_check(subject, check) for subject, check in checks.items())]
    for notice in notices(speakers, launch.home):
        _print("warn", "yellow", notice)
    if launch.budget.spent_usd:
        out.print(f"The trial calls cost ${launch.budget.spent_usd:.6f}.")
    return 0 if all(passed) else 1


def _check(subject: str, check: Callable[[], str]) -> bool:
    try:
        status, style, detail = "ok", "green", check()
    except Caution as caution:
        status, style, detail = "warn", "yellow", str(caution)
    except (LostconvError, OSError) as error:
        status, style, detail = "FAIL", "red", str(error)
    _print(status, style, f"{subject}: {detail}")
    return status != "FAIL"


def _print(status: str, style: str, detail: str) -> None:
    out.print(f"{status:<5}", style=style, end="")
    out.print(plain(detail), soft_wrap=True)


def _storage(launch: Launch) -> str:
    root = launch.home.root
    root.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=root).close()
    free = shutil.disk_usage(root).free
    detail = f"{root} is writable, with {free / 2**30:,.1f} GiB free"
    if free < LEAST_FREE_BYTES:
        raise Caution(detail)
    return detail


def _data(launch: Launch) -> str:
    warnings = validation_warnings(launch)
    counts = ", ".join(f"{len(selected)} {task}" for task, selected in launch.selection.items())
    if launch.obstacle:
        raise LostconvError("\n".join([launch.obstacle, *warnings]))
    if warnings:
        raise Caution("\n".join([f"{counts} instructions would run", *warnings]))
    return f"{counts} instructions would run"


def _scorer(model_run: ModelRun, task: str) -> str:
    grading = model_run.plan.gradings[task]
    check_grading(grading, model_run.launch.selection[task])
    if not grading.judge and (stand_in := grading.row()["judge"]):
        raise Caution(f"with no --judge, a {stand_in} approximation scores it")
    return "ready"


def _model(launch: Launch, speaker: Speaker, no_calls: bool) -> str:
    model, access = speaker.model, ModelAccess(launch, speaker)
    access.check(speaker)
    if split_id(model)[0] == LOCAL:
        return "runs on this machine, at no cost"
    if speaker.role == "assistant" and not no_calls and (objection := access.served.look()):
        raise LostconvError(objection)
    if model.delivery == "batch" and not no_calls:
        asyncio.run(_probe_batches(model))
    rates = price(model)
    cost = f"${rates.input:g} in and ${rates.output:g} out a million tokens" if rates else "no price is set"
    cost += f" with --delivery {model.delivery}" if rates and model.delivery else ""
    tried = (
        "not called"
        if no_calls
        else asyncio.run(_probe(access.pool, speaker, _offers_tools(launch, speaker)))
    )
    if rates is None and model.is_agent:
        raise Caution(f"{tried}; the budget counts only the costs that it reports")
    if rates is None:
        raise Caution(f"{tried}; {cost}, so the budget does not limit it")
    return f"{tried}; {cost}"


def _offers_tools(launch: Launch, speaker: Speaker) -> bool:
    try:
        return speaker.role == "assistant" and any(
            offers_tools(launch.tasks[each]) for each in launch.selection
        )
    except LostconvError:  # the check of the data has said so
        return False


async def _probe(pool: ModelPool, speaker: Speaker, has_tools: bool) -> str:
    """Only a real call shows that the endpoint takes the key and the parameters."""
    request = speaker.request(
        with_system_prompt(question("", "Say OK."), speaker.model.system_prompt, "You are being tested."),
        [PROBE_TOOL] if has_tools else None,
    )
    try:
        reply = await asyncio.wait_for(pool.complete(speaker.model.unbatched, request), PROBE_SECONDS)
    except TimeoutError:
        raise LostconvError(f"no reply in {PROBE_SECONDS} s") from None
    finally:
        await pool.close()
    if not (has_tools and reply.tool_calls) and (cause := why_no_answer(speaker, reply)):
        raise LostconvError(cause)
    if reply.finish_reason == "context_overflow":
        raise LostconvError(
            f"its context has no room for a reply of {speaker.max_tokens:,} tokens. Lower its max_tokens."
        )
    if reply.finish_reason == "content_filter":
        raise LostconvError('its content filter refused even "Say OK."')
    return f"answered as {reply.served_model or 'an unnamed version'}"


async def _probe_batches(model: Model) -> None:
    """A key may be allowed to make calls, and not batches. Listing them is free."""
    async with service_of(model) as service:
        try:
            await service.newest()
        except (HttpError, NoReply) as error:
            raise LostconvError(f"its batches cannot be listed ({diagnose(error, None).detail})") from None


def _context(model_run: ModelRun) -> str:
    launch, assistant = model_run.launch, model_run.assistant
    sizes = {task: longest_full_prompt(launch, assistant, task)[0] for task in launch.selection}
    context, longest = context_tokens(assistant.model), max(sizes.values())
    if context is None:
        raise Caution(f"unknown (set context_tokens); the longest FULL prompt is about {longest:,} tokens")
    if skipped := [task for task, size in sizes.items() if size > context]:
        raise Caution(f"{context:,} tokens is too short for {', '.join(skipped)}, which would be skipped")
    return f"{context:,} tokens; the longest FULL prompt is about {longest:,}"
