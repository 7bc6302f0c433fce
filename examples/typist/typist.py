"""A user who gives the shards in order, and swaps two letters in one word of each."""

import re

from lostconv_assets.plugins import Ask, Situation, User, Utterance


class Typist(User):
    name = "typist"
    version = 1

    async def speak(self, situation: Situation, ask: Ask) -> Utterance:
        shard = situation.hidden[0]
        letters = list(shard.text)
        if words := list(re.finditer(r"[a-z]{5,}", shard.text)):
            at = situation.random.choice(words).start() + 2
            letters[at], letters[at + 1] = letters[at + 1], letters[at]
        return Utterance("".join(letters), shard.shard_id)
