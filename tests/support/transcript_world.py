"""A home with one of everything that the transcript browser shows, played against loopback stand-ins."""

import json
from collections import Counter
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from unittest.mock import Mock

from lostconv_assets.cli.main import main
from lostconv_assets.config.file import load_config
from lostconv_assets.home import Home
from lostconv_assets.regression.nights.night import Night
from lostconv_assets.store.warehouse import publish
from tests.support import booking, derailing, habits, judged, logs, nights, personas, sums
from tests.support.provider import Provider, Status

MARKUP = '</script><script>alert()</script><img src="x" onerror="alert()"><b>bold</b>'
ORNATE = rf"""## The **sum**
{MARKUP}

![chart](http://127.0.0.1/chart.png), [more](https://127.0.0.1/more), [run](javascript:alert())

- It costs $5 or $10, and \(\frac{{1}}{{2}}\) is left.
- \(\href{{javascript:alert()}}{{x}}\) \(\includegraphics{{http://127.0.0.1/x.png}}\)
- \(\style{{position:fixed}}{{x}}\) \(\text{{<img src=x>}} \ref{{view}} \label{{view}} \color{{red}} y\)

The answer is 7."""
N_BASKETS = 30
MODELS = (
    "wavering",
    "watched",
    "silent",
    "patchy",
    "desk",
    "writer",
    "judge",
    "derailed",
    "player",
    "ornate",
)
CONFIG = """
[experiments.watch]
instructions = "sums.json"
settings = "sharded"
limit = 2
runs = 1
[nightly]
experiment = "watch"
moving = "watched"
max_runs = 1
"""


def guesses(chat):
    """Careful with a whole request. Otherwise it books at once, and never puts that right."""
    if len(chat.facts(chat.said[:1])) == len(booking.FACTS):
        return booking.careful(chat)
    return "Done." if chat.called else ("book", {"to": "Tromsø", "date": MARKUP, "time": 9.0})


class StandIns:
    def __init__(self):
        self.is_night, self._asked = False, Counter()
        self.desk, self.derailed = booking.as_model(guesses), derailing.Model(plants=1, imitates=True)
        self.judge = judged.models

    def __call__(self, request):
        if habits.is_remedy_call(request):
            return habits.perfect(request)
        return getattr(self, request.body["model"])(request)

    def wavering(self, request):
        """Guesses at turn 2. In every second run it keeps to that guess; else it waits, and is right."""
        said, replies = tuple(habits.texts(request, "user")), habits.texts(request, "assistant")
        self._asked[said] += 1
        if len(said) == 3:
            return f"I assume that is all. {replies[1]}" if self._asked[said] % 2 else "Are there any more?"
        if len(said) == 4 and "assume" in replies[2]:
            return replies[1]
        return habits.perfect(request) + (f" {MARKUP}" if len(said) == 4 else "")

    def watched(self, request):
        return habits.clings(request) if self.is_night else habits.perfect(request)

    def silent(self, request):
        return "What else can you tell me?"

    def patchy(self, request):
        """Right in one turn but for the first basket, which fails over several."""
        said = habits.texts(request, "user")
        if "20 red" not in " ".join(said):
            return habits.perfect(request)
        return Status(400, {"error": {"message": "No."}}) if len(said) > 1 else "The answer is 7."

    def ornate(self, request):
        return ORNATE

    def player(self, request):
        return personas.plays(request.messages)

    def writer(self, request):
        return f"Note: {request.messages[-1]['content']}"


def play_everything(patch):
    """In the working folder, and the home of the environment."""
    home, stand_ins = Home.from_environment(), StandIns()
    patch.setattr(nights, "publish", Mock())
    patch.setattr("lostconv_assets.cli.blame.open_instance", nullcontext)
    patch.setattr("lostconv_assets.cli.blame.execute_blame", lambda run, _: (run.carry_out(), publish(home)))
    with Provider(stand_ins) as provider:
        tables = (
            f'[models.{name}]\nid = "hosted_vllm/{name}"\n{nights.endpoint(provider)}{habits.PRICES}\n'
            for name in MODELS
        )
        Path("lostconv.toml").write_text("".join(tables) + CONFIG)
        habits.write_baskets(N_BASKETS)
        Path("notes.json").write_text(json.dumps([judged.note("Sam")]))
        both = {"settings": ["full", "sharded"], "runs": 1}
        baskets = {"instructions": "sums.json"}
        nights.bare_run("wavering", **baskets, **both | {"runs": 2})
        nights.bare_run("wavering", **baskets, limit=1, runs=1, settings="sharded", remedies="restate")
        nights.bare_run("wavering", **baskets, limit=1, runs=1, settings="wrong-turn")
        nights.bare_run("silent", **baskets, limit=1, **both)
        nights.bare_run("silent", **baskets, limit=1, **both, user="player", personas="terse")
        nights.bare_run("ornate", **baskets, limit=1, runs=1, settings="full")
        nights.bare_run("patchy", **baskets, **both)
        nights.bare_run("watched", experiment="watch")
        nights.bare_run("desk", instructions=booking.write_trips(), **both)
        nights.bare_run("writer", instructions="notes.json", judge="judge", **both)
        _import_logs()
        derailing.write_instructions(1, name="derailing.json")
        nights.bare_run("derailed", instructions="derailing.json", settings="sharded", runs=1)
        publish(home)
        assert main(["baseline", "watched"]) == 0
        stand_ins.is_night = True
        Night(home, load_config(), Mock(), date(2026, 3, 1), None).run(nights.evaluate)
        assert main(["blame", "derailed"]) == 0
    return home


def _import_logs():
    unevaluated = logs.log("unevaluated", "clarification", "clarification", "answer_attempt", minute=1)
    unanswered = logs.log("unanswered", "clarification", "clarification", (None, 0.0))
    unanswered["trace"][-3]["content"] = "That is hard to say."
    logs.write_logs("logs.jsonl", unanswered, unevaluated)
    assert main(["import", "logs.jsonl", "--instructions", sums.write_sums(1, "logged.json")]) == 0
