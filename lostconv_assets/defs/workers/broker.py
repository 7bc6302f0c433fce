"""The Redis server that joins a launcher to its workers."""

import os
from importlib.util import find_spec

from lostconv_assets.errors import InputError, LostconvError

VARIABLE = "LOSTCONV_BROKER"
"""The address can hold a password, so only this name is stored with a run."""


def broker_url() -> str:
    if not all(map(find_spec, ["dagster_celery", "dagster_postgres", "redis"])):
        raise InputError("Workers need the cluster extra. In a clone: uv sync --extra cluster")
    url = os.environ.get(VARIABLE, "")
    if not url.startswith(("redis://", "rediss://")):
        raise InputError(f"Set {VARIABLE} to the address of Redis, such as redis://localhost:6379/0.")
    import redis

    try:
        with redis.Redis.from_url(url, socket_connect_timeout=10) as server:
            server.ping()
    except ValueError:  # its message would quote a part of the password
        raise InputError(f"{VARIABLE} is not a valid address. Percent-encode its password.") from None
    except redis.RedisError as error:
        raise LostconvError(f"The Redis server in {VARIABLE} cannot be used: {error}") from None
    return url
