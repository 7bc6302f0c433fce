"""Data Docs: a page that shows how a set fared under each of Great Expectations' expectations."""

from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

from lostconv_assets.home import Home, folder_name, replacing
from lostconv_assets.instructions.validation import CHECKS, Validation
from lostconv_assets.text import plain

TEMPLATE = Path(__file__).with_name("data_docs.html")


def data_docs_page(validation: Validation, home: Home) -> Path:
    """The page of this validation, written if it is not there. A check's name is the id of its section."""
    path = home.data_docs / f"{folder_name(validation.set_name)}-{validation.content_id}.html"
    if not path.exists():
        page = _page(validation)
        with replacing(path) as draft:
            draft.write_text(page, encoding="utf-8")
    return path


def _page(validation: Validation) -> str:
    sections = [
        {
            "check": check,
            "claim": CHECKS[check],
            "table": result.expectation_config.meta["table"],
            "result": _rendered(result),
            "rows": [row for row in validation.rows if check in row.problems],
        }
        for check, result in validation.suite_results().items()
    ]
    return str(_template().render(validation=validation, sections=sections))


def _rendered(result: Any) -> Any:
    """Great Expectations' table of a result. It is given only counts, since it prints values unescaped."""
    from great_expectations.render.renderer.content_block import ValidationResultsTableContentBlockRenderer

    n_rows, n_failed = result.result["element_count"], result.result["unexpected_count"]
    counted = copy(result)
    counted.result = {
        "element_count": n_rows,
        "unexpected_count": n_failed,
        "unexpected_percent": 100 * n_failed / max(n_rows, 1),
    }
    table: Any = ValidationResultsTableContentBlockRenderer.render([counted])
    return table.to_json_dict()


@cache
def _template() -> Any:
    """Our page, in Great Expectations' view. Its own page loads scripts, styles and fonts from CDNs."""
    from great_expectations.render.view.view import DefaultJinjaView

    environment = DefaultJinjaView(custom_views_directory=TEMPLATE.parent).env
    environment.filters["plain"] = plain
    return environment.get_template(TEMPLATE.name)
