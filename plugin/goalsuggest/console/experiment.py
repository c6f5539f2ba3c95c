"""The page where an experiment is started, read and stopped."""

from flask import request
from flask.typing import ResponseReturnValue

from goalsuggest.console.context import Console, back_to
from goalsuggest.reports.arms import MEASURES, outcomes
from goalsuggest.reports.rollups import open_rollups
from goalsuggest.types import STRATEGIES
from goaltext import InputError


def experiment(console: Console, error: InputError | None = None) -> str:
    every = console.suggester.experiments.all()
    wanted = request.args.get("id", type=int)
    chosen = next((each for each in every if wanted in (each.id, None)), None)
    with open_rollups(console.suggester.database) as rollups:
        found = outcomes(rollups, chosen, console.now.timestamp()) if chosen else {}
    return console.render(
        "experiment",
        experiments=every,
        experiment=chosen,
        outcomes=found,
        is_behind=rollups.is_behind,
        strategies=STRATEGIES,
        measures=MEASURES,
        error=error,
    )


def change_experiment(console: Console) -> ResponseReturnValue:
    experiments = console.suggester.experiments
    if request.form["action"] == "stop":
        experiments.stop()
        return back_to(".experiment", "stopped")
    try:
        experiments.start({strategy: _share(strategy) for strategy in STRATEGIES})
    except InputError as error:
        return experiment(console, error), 400
    return back_to(".experiment", "started")


def _share(strategy: str) -> int:
    try:
        return int(request.form.get(strategy) or 0)
    except ValueError:
        raise InputError(f"The share for {strategy} must be a whole number.") from None
