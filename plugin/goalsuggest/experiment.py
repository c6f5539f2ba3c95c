"""The live experiment: visitors split between arms, each keeping theirs."""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from sqlalchemy import insert, select, update

from goalstore.database import Database
from goalstore.schema import experiments
from goalsuggest.controls import RUNNING, controls_of
from goalsuggest.types import Arm
from goaltext import InputError, fingerprint


class Experiment(NamedTuple):
    id: int
    shares: Mapping[Arm, int]
    """Each arm's percentage of the visitors. The others are compared with the first."""
    started: int
    stopped: int | None

    def arm(self, visitor: int) -> Arm:
        # The id goes into the draw, so that each experiment splits the visitors afresh.
        draw = fingerprint(f"{self.id}:{visitor}") % 100
        for arm, share in self.shares.items():
            draw -= share
            if draw < 0:
                return arm
        raise AssertionError("The shares add up to 100.")


class Experiments:
    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database, self._clock = database, clock
        self._controls = controls_of(database)

    def assign(self, visitor: int) -> tuple[int, Arm] | None:
        """The running experiment's id and the visitor's arm. Cheap, and never raises."""
        copy = self._controls.current()
        if not copy or not copy.experiment:
            return None
        experiment = Experiment._make(copy.experiment)
        return experiment.id, experiment.arm(visitor)

    def all(self) -> list[Experiment]:
        """Every experiment, newest first."""
        with self._database.reading() as connection:
            rows = connection.execute(select(experiments).order_by(experiments.c.id.desc()))
            return [Experiment._make(row) for row in rows]

    def start(self, shares: Mapping[Arm, int]) -> None:
        arms = {arm: share for arm, share in shares.items() if share}
        if len(arms) < 2 or min(arms.values()) < 0:
            raise InputError("Give at least two arms a share, and none a negative one.")
        if (total := sum(arms.values())) != 100:
            raise InputError(f"The shares add up to {total}%. Make them add up to 100%.")
        with self._controls.changing() as connection:
            if connection.execute(RUNNING).first():
                raise InputError("An experiment is running already. Stop it first.")
            connection.execute(insert(experiments).values(shares=arms, started=int(self._clock())))

    def stop(self, experiment: int | None = None) -> None:
        """Stop the running experiment, provided that it is the one named."""
        with self._controls.changing() as connection:
            running = connection.execute(RUNNING).first()
            if running and experiment not in (None, running.id):
                raise InputError("That experiment had ended already. A newer one is running.")
            stop = update(experiments).where(experiments.c.stopped.is_(None))
            connection.execute(stop.values(stopped=int(self._clock())))
