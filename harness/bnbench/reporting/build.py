"""Write a report's files."""

import gc
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import pydantic

from bnbench.guide.evidence_file import read_evidence
from bnbench.records.results import Result, grouped, results_of
from bnbench.reporting.columns import run_columns
from bnbench.reporting.commands import commands_table
from bnbench.reporting.conformance import conformance_table
from bnbench.reporting.coverage import coverage_table
from bnbench.reporting.environment import environment_table
from bnbench.reporting.factors import factors_table
from bnbench.reporting.figures import GUIDE_KINDS, Picture, draw_figures, draw_studies
from bnbench.reporting.forecasts import forecast_table
from bnbench.reporting.formats import Table, write_csv, write_table
from bnbench.reporting.glossary import Glossary, glossary_table
from bnbench.reporting.guide_tables import guide_tables
from bnbench.reporting.inventories import inventory_tables
from bnbench.reporting.leaders import leaders_table
from bnbench.reporting.merging import merged_records
from bnbench.reporting.output import destination, remove_stale, sweeps_within
from bnbench.reporting.packing import pack_records, without_users_rows
from bnbench.reporting.page import write_page
from bnbench.reporting.page.front import write_front_page
from bnbench.reporting.ranks import rank_findings, rank_tables
from bnbench.reporting.ranks.rivals import paired_tables
from bnbench.reporting.regret import regret_table
from bnbench.reporting.reproduction import reproduction_table
from bnbench.reporting.scaling import scaling_table
from bnbench.reporting.sortability import sortability_table
from bnbench.reporting.speed import speed_table
from bnbench.reporting.structure_tables import structure_tables
from bnbench.reporting.study import studies, unmet
from bnbench.reporting.study.cells import Study
from bnbench.reporting.study.table import study_table
from bnbench.reporting.task_tables import task_tables
from bnbench.reporting.thesis import thesis_table
from bnbench.reporting.tuning import tuning_table
from bnbench.sweep.about import About, read_about, write_about
from bnbench.sweep.experiment import STATISTICS, Outputs
from bnbench.sweep.outputs import read_outputs, write_outputs
from bnbench_experiments import GUIDE_EVIDENCE
from bnbench_networks.errors import UserError, unknown

_PARALLEL_BYTES = 2_000_000  # of records
_MOST_WORKERS = 4  # each holds a whole sweep in memory


@contextmanager
def _without_collection() -> Iterator[None]:
    """The records are millions of small lists without cycles, which each collection would walk."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def report(
    folder: str | Path,
    *others: str | Path,
    out: str | Path | None = None,
    pack: bool = False,
    metrics: Sequence[str] | None = None,
    statistic: str | None = None,
    against: Sequence[str] | None = None,
    versus: str | None = None,
) -> list[Path]:
    """Write `index.html`, `runs.csv`, `tables/` and `figures/`; return the Markdown tables' paths.

    They go to `out`, by default the folder itself, or `out/merged` if there are several. With
    `pack`, so does a compressed copy of the records. A folder of sweeps gets a report for each,
    and a front page.
    The other arguments replace those of the experiment's `[report]` section, for this report.
    """
    asked: dict[str, Any] = {"metrics": metrics, "statistic": statistic}
    asked |= {"against": against, "versus": versus}
    folders = [Path(name) for name in (folder, *others)]
    if not others and (sweeps := sweeps_within(folders[0])):
        return _report_each(sweeps, Path(out or folder), pack=pack, **asked)
    target = destination(folders, out, pack)
    records, pending = merged_records(folders)
    if pack and pending:
        raise UserError("The sweep is unfinished. Run it to its end before you pack it.")
    records = without_users_rows(records) if pack else records  # nor may its figures show them
    results = results_of(records)
    machines = grouped(results, "machine_label")
    stored, about = read_outputs(folders), read_about(folders)
    papers = _studies(machines, stored, asked)
    # A guide's tables hold all its runs. Those of other sweeps would only repeat them, at length.
    probing = all("probe" in record for record in records)
    target.mkdir(parents=True, exist_ok=True)
    if pack:
        pack_records(folders, records, target)
        write_outputs(target, stored)
        write_about(target, about)
    tables: list[Table] = []
    pictures: list[Picture] = []
    # Whatever involves a time sees one machine's results, and so cannot mix two.
    for (label,), own in sorted(machines.items()):
        suffix = "" if label == "1" else f"-machine-{label}"
        lead = f"Machine {label}. " if len(machines) > 1 else ""
        made = [*map(study_table, papers[label]), *_probed_tables(own, stored)]
        for table in made if probing else (*made, *_timed_tables(own)):
            named = replace(table, name=table.name + suffix, title=lead + table.title)
            named.answers = table.answers if label == "1" else []
            tables.append(replace(named, findings=[lead + text for text in table.findings]))
        place = target / "figures" / suffix.lstrip("-")
        place.mkdir(parents=True, exist_ok=True)
        drawn = draw_studies(papers[label], place)
        if not probing:
            drawn += draw_figures(own, place)
        elif not stored.regret:
            drawn += draw_figures(own, place, GUIDE_KINDS)
        pictures += [replace(picture, title=lead + picture.title) for picture in drawn]
    tables += [
        *commands_table(folders),
        *sortability_table(results),
        *tuning_table(results),
        *(() if probing else conformance_table(results)),
        coverage_table(results, pending),
        *glossary_table(results),
        *environment_table(results),
    ]
    return _write(target, about, results, tables, pictures)


def _report_each(sweeps: list[Path], out: Path, **settings: Any) -> list[Path]:
    """The largest first, and on several cores if there is enough work to pay for starting them."""
    sizes = {own: sum(file.stat().st_size for file in own.glob("runs.jsonl*")) for own in sweeps}
    order = sorted(sweeps, key=sizes.__getitem__, reverse=True)
    workers = min(len(sweeps), joblib.cpu_count(), _MOST_WORKERS)
    if sum(sizes.values()) < _PARALLEL_BYTES:
        workers = 1
    # joblib reuses its processes, which stay in the folder where they began.
    written = joblib.Parallel(workers, batch_size=1)(
        joblib.delayed(report)(own.absolute(), out=out.absolute() / own.name, **settings)
        for own in order
    )
    write_front_page(out, [own.name for own in sweeps])
    paths = dict(zip(order, written, strict=True))
    return [out / path.relative_to(out.absolute()) for own in sweeps for path in paths[own]]


def _studies(
    machines: dict[tuple, list[Result]], stored: Outputs, asked: dict[str, Any]
) -> dict[str, list[Study]]:
    """By machine. A wish of the experiment's that cannot be met must not cost it its report."""
    if asked["statistic"] not in (None, *STATISTICS):
        raise unknown("statistic", asked["statistic"], STATISTICS)
    given = {key: value for key, value in asked.items() if value is not None}
    try:
        now = Outputs(**given)
    except pydantic.ValidationError as error:
        raise UserError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    outputs = stored.model_copy(update={key: getattr(now, key) for key in given})
    wanted = bool(given) or stored != Outputs(regret=stored.regret)
    found = {label: studies(own, outputs, wanted) for (label,), own in machines.items()}
    every = [study for own in found.values() for study in own]
    for refusal in unmet(now, every):
        raise refusal
    for refusal in unmet(outputs, every):
        logging.getLogger("bnbench").warning("[report]: %s", refusal)
    return found


def _probed_tables(results: list[Result], outputs: Outputs) -> Iterator[Table]:
    if outputs.regret:
        yield from regret_table(results, read_evidence(GUIDE_EVIDENCE))
    else:
        yield from guide_tables(results)
        yield from inventory_tables(results)


def _timed_tables(results: list[Result]) -> Iterator[Table]:
    yield from structure_tables(results)
    yield from task_tables(results)
    yield from forecast_table(results)
    yield from factors_table(results)
    yield from leaders_table(results)
    for number, table in enumerate(rank_tables(results)):
        yield table if number else replace(table, findings=rank_findings(results))
    yield from paired_tables(results)
    yield from speed_table(results)
    yield from scaling_table(results)
    yield from thesis_table(results)
    yield from reproduction_table(results)


def _write(
    folder: Path,
    about: About,
    results: list[Result],
    tables: Sequence[Table],
    pictures: Sequence[Picture],
) -> list[Path]:
    columns = run_columns(results)
    write_csv(folder / "runs.csv", [list(columns), *zip(*columns.values(), strict=True)])
    glossary = Glossary(results)
    tables = [
        t if t.section == "Glossary" else replace(t, terms=glossary.of_table(t)) for t in tables
    ]
    paths = [write_table(table, folder / "tables") for table in tables]
    write_page(folder, about, results, tables, pictures, glossary)
    written = [path.with_suffix(suffix) for path in paths for suffix in (".md", ".csv", ".tex")]
    written += [p.path.with_suffix(suffix) for p in pictures for suffix in (".png", ".pdf")]
    remove_stale(folder, written)
    return paths
