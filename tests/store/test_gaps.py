from filelock import FileLock

from lostconv_assets.store.gaps import missing_conversations


def test_conversations_are_not_missing_while_their_model_is_being_run(home):
    unstored = {"running": "2 of one", "killed": "3 of other"}
    with FileLock(home.locks / "running.lock"):
        (warning,) = missing_conversations(home, unstored)
        assert "results: 3 of other." in warning
        assert not missing_conversations(home, {"running": "2 of one"})
    assert "2 of one, 3 of other" in missing_conversations(home, unstored)[0]
