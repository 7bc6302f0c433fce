"""What is special to the flex tier: it can be full, and a reply can turn out not to be from it."""

import re

from lostconv_assets.config.models import Model
from lostconv_assets.errors import RunStopped
from lostconv_assets.llm.failures import Failure
from lostconv_assets.llm.prices import Price
from lostconv_assets.llm.pricing import price, price_in_tier
from lostconv_assets.llm.transport import Body

FLEX_WAIT_SECONDS = 900.0
"""How long OpenAI advises to wait for a reply."""
NO_CAPACITY = re.compile(r"resource.unavailable|capacity", re.IGNORECASE)
OWN_LIMIT = re.compile(r"rate limit|per.?min|quota exceeded|exceeded your", re.IGNORECASE)


class Flex:
    """What the replies of a model that is asked for flex have said of their tier."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._is_confirmed = self._is_unstated = False
        self.other_tier: str | None = None
        self._flex_price, self._live_price = price(model), price(model.delivered(None))

    def price_of(self, body: Body) -> Price | None:
        """By the tier that this reply names, which is noted."""
        tier = body.get("service_tier")
        if not (tier and isinstance(tier, str)):
            self._is_unstated = self._is_unstated or bool(body.get("choices"))
        elif tier.lower() == "flex":
            self._is_confirmed = True
        else:
            self.other_tier = tier.lower()
            return price_in_tier(self.model, self.other_tier)
        return self._flex_price

    @property
    def worst_price(self) -> Price | None:
        """A gateway may drop the tier, so the budget reserves the live price until a reply rules that out."""
        return self._flex_price if self._is_confirmed and not self.other_tier else self._live_price

    def stop(self) -> RunStopped:
        return RunStopped(
            f"{self.model.name} was asked for the flex tier, but answered in the {self.other_tier!r} tier. "
            "Its replies are kept. Check that your account, and any gateway between, allow flex; or go on at "
            "the full price with --delivery live (for a helper, --helper-delivery)."
        )

    @property
    def waiting_notice(self) -> str:
        return (
            f"The flex tier of {self.model.name} has no room just now. Its calls wait, unbilled, for as long "
            "as that takes. To pay the full price instead, press Ctrl-C and run again with --delivery live "
            "(for a helper, --helper-delivery)."
        )

    @property
    def billing_notice(self) -> str | None:
        if self.other_tier:
            return (
                f"Replies of {self.model.name} came from the {self.other_tier!r} tier and not from flex, "
                "so they are counted at that tier's price."
            )
        if not self._is_unstated:
            return None
        return (
            f"The replies of {self.model.name} do not say which tier served them. They are counted at the "
            "flex price; if a gateway drops `service_tier`, you are billed more than the budget sees."
        )


def is_full(failure: Failure) -> bool:
    """Whether a flex call was refused for want of capacity, and not for the account's own limits."""
    if failure.kind == "throttled":
        # Providers word it in many ways, while a limit of one's own is always named.
        return not OWN_LIMIT.search(failure.detail) or bool(NO_CAPACITY.search(failure.detail))
    return failure.kind == "unavailable"
