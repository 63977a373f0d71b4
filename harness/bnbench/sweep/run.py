"""One planned run, and the record that it starts from."""

import importlib.metadata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, cast

from bnbench.api import measuring
from bnbench.records.record import Ending, Record, Versions
from bnbench.sweep.datasets import Source
from bnbench.sweep.entrances import Entrance, criteria_of
from bnbench.sweep.experiment import Experiment, Runs
from bnbench.sweep.machine import this_machine
from bnbench.tasks import TASKS
from bnbench.tasks.posing import Posed
from bnbench_algorithms.interface import sources
from bnbench_algorithms.interface.adapter import Adapter, Problem, UnsupportedError
from bnbench_algorithms.interface.criteria import added_versions
from bnbench_algorithms.interface.options import CONSTRAINTS, Option, resolve
from bnbench_algorithms.interface.structure import StructureLearner
from bnbench_algorithms.steps import kind_after, options_of
from bnbench_networks.errors import UserError, listing

_VERSION = importlib.metadata.version("bnbench")


@dataclass
class Run:
    record: Record  # all that is known beforehand; it has a status if there is nothing to run
    adapter: Adapter
    problem: Problem | None
    source: Source
    posed: Posed | None


def options_for(adapter: Adapter, steps: Sequence[str]) -> dict[str, Option]:
    return {o.name: o for o in (*adapter.options, *TASKS[adapter.task].options, *options_of(steps))}


def runs_of(
    experiment: Experiment, block: Runs, adapter: Adapter, table: Source, entrance: Entrance
) -> Iterator[Run]:
    """One for each criterion and seed."""
    task, kind = TASKS[adapter.task], kind_after(block.steps, table.description["kind"])
    own, given = options_for(adapter, block.steps), entrance.options
    options = resolve(list(own.values()), {name: given[name] for name in given if name in own})
    learns_graphs = isinstance(adapter, StructureLearner)
    constraints = CONSTRAINTS if learns_graphs else ()
    ignored = {c.name: given[c.name] for c in constraints if c.name in given.keys() - own}
    settings = {
        name: value
        for name, value in options.items()
        if name in entrance.given and (value != own[name].default or name in entrance.chosen)
    }
    settings |= {**entrance.mark, **ignored} | ({"steps": block.steps} if block.steps else {})
    if learns_graphs and table.validates:
        options["validate"] = True
    usual = entrance.chosen.get("criterion") or adapter.default_criterion(kind)
    listed = criteria_of(block, adapter, kind)
    criteria = [usual] if listed is None or entrance.tuned else listed
    versions = _method_versions(adapter, options, block.steps) | {"figures": task.version}
    for criterion, seed in product(criteria, experiment.seeds):
        source = table.for_seed(seed)
        data = source.data(seed)
        problem = Problem(data, criterion, options, seed, tuple(block.steps)) if data else None
        posed = source.posed(task, problem) if problem else None
        asked = sources.digest(str(posed).encode()) if isinstance(posed, UserError) else None
        posed = posed if isinstance(posed, Posed) else None
        made_by = versions | added_versions(criterion, *map(options.get, ("score", "test")))
        made_by |= {"problem": posed.version if posed else asked, "data": source.version(seed)}
        record: Record = {
            "task": adapter.task,
            "dataset": source.facts(seed),
            "method": adapter.name,
            "criterion": criterion,
            "default_criterion": usual,
            "settings": settings,
            "seed": seed,
            "options": options,
            "threads": experiment.threads,
            "time_limit": block.time_limit or experiment.time_limit,
            "memory_limit": experiment.memory_limit,
            "versions": cast(Versions, made_by),
            "machine": this_machine(),
            "bnbench": _VERSION,
            "declared": adapter.declarations(),
        }
        record |= _screen(adapter, problem, source, [*ignored])
        if experiment.give_up or experiment.give_up_criteria:
            record["give_up"] = True
        if entrance.tuned:
            record["tuned"] = entrance.tuned
        yield Run(record, adapter, problem, source, posed)


def _method_versions(adapter: Adapter, options: dict[str, Any], steps: list[str]) -> dict[str, Any]:
    whole = TASKS[adapter.task].whole_job if adapter.is_native else None
    return {
        "method": adapter.version_with(options),
        "library": adapter.requirement and adapter.requirement.version(),
        "timing": sources.own_version(measuring.__name__)
        + (sources.fingerprint(whole.__module__) if whole else ""),
        **({"steps": sources.version_of(options_of)} if steps else {}),
    }


def _screen(adapter: Adapter, problem: Problem | None, table: Source, ignored: list[str]) -> Ending:
    """The status and reason of a run that cannot start, or else the method's notes."""
    if problem is None:
        return {"status": "no-data", "reason": table.absence}
    task = TASKS[adapter.task]
    try:
        if ignored:
            raise UnsupportedError(f"{adapter.name} cannot honour {listing(ignored)}.")
        if task.needs_series:
            _check_series(problem, table)
        # Any other problem takes its final form in the worker, and is checked there.
        if checked := task.poses_table and not problem.steps:
            adapter.check(problem)
    except UnsupportedError as error:
        return {"status": "unsupported", "reason": str(error)}
    except UserError as error:
        raise UserError(f"{table.description['name']}: {error}") from None
    if not adapter.installed:
        return {"status": "not-installed", "reason": adapter.install_advice}
    ending: Ending = {"notes": adapter.notes(problem) if checked else []}
    # For a run that never ends. One that does is marked by `clock_readings`, checked here or not.
    if checked and (other_work := adapter.other_work(problem)):
        ending["other_work"] = other_work
    return ending


def _check_series(problem: Problem, table: Source) -> None:
    if not table.in_time_order:
        raise UnsupportedError("A forecast needs a series. Name its time column with --time.")
    if target := problem.options["target"]:
        problem.data.index(target)
    elif table.entry.shuffle:
        raise UserError("Its columns are shuffled, so name the `target`.")
