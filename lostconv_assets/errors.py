"""Errors whose message is written for the user, so no traceback is shown."""


class LostconvError(Exception):
    """The work could not be finished."""

    exit_code = 1


class InputError(LostconvError):
    """Bad usage, configuration or input."""

    exit_code = 2


class Fault(LostconvError):
    """A provider, judge or scorer failed. That conversation is `failed`, has no score, and is tried again."""

    end_reason = "error"


class Rejected(Fault):
    """The provider turned one request down, for a reason that we do not know."""


class Unreadable(Fault):
    """A reply holds something, but no text. It is kept, so the next run does not pay for it again."""

    end_reason = "unreadable_reply"


class PromptTooLong(Fault):
    """The first prompt does not fit the model's context, so there is no result to score."""

    end_reason = "prompt_too_long"


class Postponed(LostconvError):
    """The job cannot go on until the others have ended. It is then started once more."""


class SessionLost(LostconvError):
    """An agent's own session cannot go on, so its conversation must start again in a new one."""


class RunStopped(LostconvError):
    """No further call may be made. What is not done is `unfinished` and goes on in the next run."""

    end_reason = "stopped"


class BudgetSpent(RunStopped):
    """The next call could pass the budget."""

    end_reason = "budget"


class BudgetHeld(BudgetSpent):
    """The rest of the budget is held for batches, which may yet cost less."""


class AwaitingBatch(RunStopped):
    """The call goes in a batch, so its conversation stands still until that has ended."""

    end_reason = "awaiting_batch"
    is_current = True
    """False once its wave has gone, so that asking again may bring the reply."""


class Interrupted(RunStopped):
    """Stopped by hand."""

    end_reason = "interrupted"
