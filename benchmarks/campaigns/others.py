"""Two other ways to tune a policy. Each gives its champions' knobs in order."""

import random
from typing import Any

import numpy as np
import optuna

from benchmarks.campaigns.games import Games
from filmroom.plugin.knobs import KnobSpec
from filmroom.wire.jobs import KnobValue

BUDGET = 3000  # episodes, as in the starter lab
TRIAL_EPISODES, TEST_EPISODES = 40, 100


def plain_optuna(games: Games, seed: int, budget: int) -> dict[str, Any]:
    """The default sampler over every knob, on win rate. The best trial is the champion."""

    def win_rate(trial: optuna.Trial) -> float:
        knobs = {name: _suggest(trial, name, spec) for name, spec in games.specs.items()}
        games_seed = seed * 10_000 + trial.number
        return sum(
            share * games.wins(knobs, role, round(share * TRIAL_EPISODES), games_seed).mean()
            for role, share in games.shares.items()
        )

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(win_rate, n_trials=budget // TRIAL_EPISODES)
    chain = [games.start, study.best_params]
    return {"episodes": budget, "claimed_win_rate": round(study.best_value, 3), "chain": chain}


def _suggest(trial: optuna.Trial, name: str, spec: KnobSpec) -> KnobValue:
    if spec.choices:
        return trial.suggest_categorical(name, spec.choices)
    if isinstance(spec.default, int):
        return trial.suggest_int(name, spec.low, spec.high)
    return trial.suggest_float(name, spec.low, spec.high)


def fixed_tests(games: Games, seed: int, budget: int) -> dict[str, Any]:
    """One random knob change at a time, 100 matched episodes an arm in the knob's role.

    A change is promoted when it leads by two standard errors, counted over seats as is the custom.
    """
    rng, chain = random.Random(seed), [games.start]
    for number in range(budget // (2 * TEST_EPISODES)):
        name, spec = rng.choice(sorted(games.specs.items()))
        candidate = {**chain[-1], name: _another(rng, spec, chain[-1][name])}
        role, games_seed = (
            spec.role or rng.choice(sorted(games.shares)),
            seed * 10_000 + 5000 + number,
        )
        rates = [
            games.wins(arm, role, TEST_EPISODES, games_seed).mean()
            for arm in (candidate, chain[-1])
        ]
        se = np.sqrt(sum(p * (1 - p) for p in rates) / (TEST_EPISODES * games.seats(role)))
        if rates[0] - rates[1] > 2 * se:
            chain.append(candidate)
    return {"episodes": budget, "chain": chain}


def _another(rng: random.Random, spec: KnobSpec, current: KnobValue) -> KnobValue:
    values = spec.choices or [
        round(value) if isinstance(spec.default, int) else round(value, 2)
        for value in np.linspace(spec.low, spec.high, 4).tolist()
    ]
    return rng.choice([value for value in dict.fromkeys(values) if value != current])
