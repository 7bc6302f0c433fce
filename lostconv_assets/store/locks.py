"""The lock that a run holds on its model's folder, for those who will not wait for it."""

from filelock import FileLock, Timeout

from lostconv_assets.home import Home


def model_lock(home: Home, model_folder: str) -> FileLock:
    """Taking it raises Timeout while a run is at work on the model."""
    return FileLock(home.locks / f"{model_folder}.lock", blocking=False)


def is_in_use(home: Home, model_folder: str) -> bool:
    try:
        with model_lock(home, model_folder):
            return False
    except Timeout:
        return True
