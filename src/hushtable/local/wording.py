"""What the commands say. It is made from their settings and from noisy values, never from a true one."""

import numpy as np

from hushtable.local.blurring import Blurring
from hushtable.local.distances import length, movement
from hushtable.local.estimates import Mean, Shares
from hushtable.local.question import Question
from hushtable.plan.columns import OTHER
from hushtable.privacy.amounts import format_amount
from hushtable.privacy.attacker import at_most, best_success

_MOST_LEVELS_SHOWN = 30
_MULTIPLES = (0.1, 0.5, 1, 2, 5)


def randomized(question: Question) -> list[str]:
    encoding, (own, other) = question.encoding, question.encoding.chances
    if question.bounds:
        method = (
            f'Each report is one bit: "high" with chance {other:.1%} for {question.bounds[0]:,.15g} or less, '
            f"rising evenly to {own:.1%} for {question.bounds[1]:,.15g} or more."
        )
    elif encoding.size == 1:
        method = f"Each report is the true answer with chance {own:.1%}, and otherwise another level."
    else:
        method = (
            f"Each report stands for a set of levels, which holds the true one with chance {own:.1%} "
            f"and any other with chance {other:.1%}."
        )
    unread = (
        "An empty or unreadable answer counts as the middle of the range."
        if question.bounds
        else f"An empty or unlisted answer counts as {OTHER}."
        if OTHER in question.labels
        else "An empty or unlisted answer counts as a random level; --other gives those a level of their own."
    )
    return [
        method,
        f"At epsilon {format_amount(encoding.epsilon)}, an attacker choosing between two equally likely "
        f"answers is right at most {at_most(best_success(float(encoding.epsilon)))} of the time.",
        unread,
    ]


def estimated(found: Shares | Mean) -> list[str]:
    opening = f"From {found.reports:,} reports:"
    if isinstance(found, Mean):
        return [f"{opening} mean {found.value:,.6g}, 95% interval {found.low:,.6g} to {found.high:,.6g}."]
    shown = np.sort(np.argsort(-found.share, kind="stable")[:_MOST_LEVELS_SHOWN]).tolist()
    width = max(len("level"), *(len(found.levels[place]) for place in shown))
    lines = [opening, f"{'level':{width}}    share  unbiased  95% interval"]
    lines += [
        f"{found.levels[place]:{width}}  {found.share[place]:7.2%}  {found.unbiased[place]:8.2%}  "
        f"{found.low[place]:.2%} to {found.high[place]:.2%}"
        for place in shown
    ]
    rest = len(found.levels) - len(shown)
    return lines + [f"Smaller levels not shown: {rest:,}. --out writes them all."] * (rest > 0)


def blurred(blurring: Blurring, *, has_person: bool) -> list[str]:
    epsilon = blurring.epsilon_per_metre
    moves = movement(epsilon)
    lines = [
        f"Points move {length(moves.mean)} on average: half less than {length(moves.median)}, "
        f"and 95% less than {length(moves.within_95)}.",
        "A person's n points share the budget, so each moves n times as far."
        if has_person
        else "Each row has the whole budget. If one person can have several rows, give --person.",
        "An attacker choosing between two equally likely places is right at most:",
        *(
            f"  {length(float(times / epsilon)):>9} apart  {at_most(best_success(times))}"
            for times in _MULTIPLES
        ),
    ]
    where = "in the region" if blurring.region else "on Earth"
    return [
        *lines,
        f"A row with no readable point{' or person' * has_person} stands for a random place {where}.",
    ]
