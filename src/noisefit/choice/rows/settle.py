"""Settle the noise model: drop dependent rows, then fit and reweight until nothing changes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from noisefit.checks import Mask
from noisefit.choice.case import Case
from noisefit.choice.rows import dependence
from noisefit.choice.rows.directly import in_view, judged_directly
from noisefit.choice.rows.part import Part
from noisefit.choice.rows.pictures import judged_as_pictures
from noisefit.choice.rows.reweighting import judged_by_residuals
from noisefit.choice.rows.scatter import Scatter
from noisefit.models.blur.bound import BoundBlur
from noisefit.models.protocol import Bound, Decomposed, Products
from noisefit.noise.codes import missing_codes

Judgement = Callable[[Part], Iterable[Part]]


def unsettled(case: Case) -> list[Part]:
    """Every column, with the weights as they were given."""
    return [Part(np.arange(case.bound.data.shape[-1]), case)]


def settle(case: Case) -> list[Part]:
    """Divide the columns into parts. Where two parts hold a column, the later one counts.

    The rows are judged without any level or λ that the user gave, so that neither can hide
    what is wrong with them.
    """
    spectrum = case.bound.spectrum
    if spectrum.samples == spectrum.free:
        return unsettled(case)
    plain = case.noise_std is None and case.given_lams is None
    parts = unsettled(case if plain else Case(case.bound, white=case.white))
    for step in [weigh_rows] if case.white else STEPS:
        parts = [new for part in parts for new in divided(part, step)]
    return parts if plain else [with_options(part, parts, case) for part in parts]


def divided(part: Part, step: Judgement) -> list[Part]:
    """The part, unless a `step` takes all its columns, and then the parts that it makes."""
    spectrum = part.case.bound.spectrum
    new = list(step(part)) if spectrum.samples > spectrum.free else []
    taken = sum(len(each.columns) for each in new)
    return new if taken == len(part.columns) else [part, *new]


def with_options(part: Part, parts: list[Part], case: Case) -> Part:
    level = part.case.noise_std
    if case.noise_std is not None:
        level = case.noise_std[part.columns]
        later = [j for other in parts[parts.index(part) + 1 :] for j in other.columns]
        if (passed_on := np.isin(part.columns, later)).any():  # not to be held to the level here
            level[passed_on] = part.case.posterior.noise_std[passed_on]
    return part.with_case(given_lams=case.given_lams, noise_std=level)


def without(find: Callable[[Bound], Iterable[tuple[int, Mask]]], part: Part) -> Iterator[Part]:
    """Drop the rows found for each column. Columns that lose the same rows stay together."""
    bound = part.case.bound
    groups: dict[bytes, tuple[Mask, list[int]]] = {}
    for j, rows in find(bound):
        groups.setdefault(rows.tobytes(), (rows, []))[1].append(j)
    for rows, columns in groups.values():
        if bound.spectrum.samples - rows.sum() > bound.spectrum.free:
            yield part.reweighted(columns, 1.0 * ~rows, copies=part.noise.copies | rows)


def restore_mean(part: Part) -> Iterator[Part]:
    """Give an intercept to the columns that were centred, as every column of A was."""
    bound = part.case.bound
    if not (isinstance(bound, Decomposed) and isinstance(bound, Products)):
        return
    of_design = dependence.centred(bound.signatures(dependence.probes), bound.weights)
    if of_design.all() and bound.spectrum.samples - bound.spectrum.free > 2:
        local = np.flatnonzero(dependence.centred(bound.data, bound.weights))
        if local.size:
            noise = replace(part.noise, centred=True)
            yield Part(part.columns[local], Case(bound.with_intercept(local)), noise)


def drop_codes(part: Part) -> Iterator[Part]:
    """Drop the codes for missing readings, unless the model can account for their rows."""
    bound = part.case.bound
    if bound.data.ndim > 2 or bound.weights.size == 1:
        return
    rows = np.flatnonzero(bound.weights)
    gaps = np.diff(np.sort(bound.data[rows], axis=0), axis=0)
    for j in np.flatnonzero(2 * gaps.max(axis=0) > gaps.sum(axis=0)):
        b, codes = bound.data[:, j], np.zeros(len(bound.data), bool)
        codes[rows] = missing_codes(b[rows])
        if codes.any() and bound.spectrum.samples - codes.sum() > bound.spectrum.free:
            errors = Scatter.of(part.case).errors[codes, j]
            if np.median(np.abs(errors)) > np.ptp(b[rows][~codes[rows]]):
                yield part.reweighted([j], 1.0 * ~codes, outliers=codes)


def drop_clipped(part: Part) -> Iterator[Part]:
    bound = part.case.bound
    for j, cut, stuck in bound.clipped() if isinstance(bound, BoundBlur) else ():
        yield part.reweighted([j], 1.0 * ~(cut | stuck), clipped=cut, outliers=stuck)


def weigh_rows(part: Part) -> Iterable[Part]:
    bound = part.case.bound
    if bound.data.ndim > 2:
        return judged_as_pictures(part)
    square = bound.spectrum.spare < bound.spectrum.samples / 4
    if (square and in_view(part.case)) or bound.weights.size == 1:
        return judged_directly(part)
    return () if part.case.white else judged_by_residuals(part)


DEPENDENCES = dependence.repeats, dependence.faint, dependence.combinations
DROPS = [partial(without, find) for find in DEPENDENCES]
STEPS: list[Judgement] = [drop_codes, restore_mean, *DROPS, drop_clipped, weigh_rows]
