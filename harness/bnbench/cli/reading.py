"""The options that every command with a `DATA` argument shares."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from bnbench.cli.declaring import Option
from bnbench_networks.errors import UserError
from bnbench_networks.reading import ReadOptions

_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "categorical": (list[str], "COL", "Read this column as labels."),
    "continuous": (list[str], "COL", "Read this column as numbers."),
    "ordered": (list[str], "COL=LOW,MID,HIGH", "Give the order of a column's labels."),
    "missing": (list[str], "MARKER", "Use these markers of missing cells, not the default ones."),
    "drop": (list[str], "COL", "Leave this column out."),
    "interventions": (str, "COL", "The column that names each row's manipulated columns."),
    "indicator": (list[str], "COL=TARGET", "A 0/1 column that marks where TARGET was manipulated."),
    "skip_row": (list[int], "N", "Leave this row out."),
    "keep_row": (list[int], "N", "Keep this row, though it looks like a summary."),
    "header_row": (int, "N", "The row that holds the names; 0 for none."),
    "separator": (str, "CHAR", "The character between cells."),
    "decimal": (str, "MARK", "The decimal mark."),
    "encoding": (str, "NAME", "The text's encoding."),
    "sheet": (str, "NAME", "The worksheet."),
    "time": (str, "COL", "The dates or step numbers that make the rows a series."),
    "time_format": (str, "FORMAT", "How those dates are written, as in '%d/%m/%Y'."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's `read` parameter with an option for each field of `ReadOptions`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        for option, example in (("ordered", "COL=low,mid,high"), ("indicator", "COL=TARGET")):
            if option in given:
                lists = key_values(given[option], f"--{option} {example}")
                given[option] = {name: comma_separated([text]) for name, text in lists.items()}
        command(**arguments, read=ReadOptions(**given))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "read"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, Option(metavar=metavar, help=text)],
        )
        for name, (kind, metavar, text) in _OPTIONS.items()
    ]
    vars(wrapper)["__signature__"] = inspect.Signature(own + added)
    return wrapper


def key_values(pairs: list[str] | None, example: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"{pair!r} has no '='. Write it as {example}.")
        if values.setdefault(key.strip(), value) != value:
            raise UserError(f"{key} is given two different values.")
    return values


def cut_points(texts: list[str] | None) -> dict[str, list[str]]:
    return {name: text.split(",") for name, text in key_values(texts, "--cut age=40,60").items()}


def comma_separated(texts: list[str] | None) -> list[str]:
    return [part.strip() for text in texts or () for part in text.split(",") if part.strip()]
