"""A page that has drifted from what its commands print must fail."""

import pytest

PAGE = """# A job

Save this as `words.txt`:

```toml
one
two
three
```

```sh
export LAST=four
```

```sh
cat words.txt; echo $LAST
```

<!-- from: two -->
<!-- until: four -->
```text
...
two
three
...
```
"""


@pytest.fixture
def follow(reading, tmp_path, monkeypatch):
    monkeypatch.delenv("REWRITE_PAGES", raising=False)

    def follow(text):
        (page := tmp_path / "page.md").write_text(text)
        with reading(page) as reader:
            reader.follow()
        return page.read_text()

    return follow


def test_other_output_fails(follow):
    with pytest.raises(AssertionError, match="shows other output"):
        follow(PAGE.replace("three\n...", "3\n..."))


def test_other_output_is_written_into_the_page_on_request(follow, monkeypatch):
    monkeypatch.setenv("REWRITE_PAGES", "1")
    assert follow(PAGE.replace("three\n...", "3\n...")) == PAGE


def test_a_command_that_fails_is_not_hidden_by_the_next(follow):
    with pytest.raises(AssertionError, match=r"absent\.txt"):
        follow(PAGE.replace("cat words.txt;", "cat words.txt absent.txt;"))
