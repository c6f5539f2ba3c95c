"""From clicks to goals: the position-based click model, with a background of stray clicks.

A visitor clicks the page that they want if they examine its position. Some click a popular page
whatever they typed. Each function takes and gives arrays with a row for each click or edge.
"""

import numpy as np

from goalstore.arrays import Array
from goalsuggest.settings import Settings
from goaltext.units import DAY

# Then a click stops fading, or one new visitor would outweigh any number of last term's.
MAX_HALF_LIVES = 4
# The share of all clicks that have nothing to do with their query.
STRAY_SHARE = 0.1
# Position r is examined by 1 / r of the visitors, and none by fewer than this.
LEAST_EXAMINED = 0.1
# What an estimate takes to be sure of itself: a prior worth this many visitors.
PRIOR_VISITORS = 3


def faded(age: Array, settings: Settings) -> Array:
    """What a visitor counts for, so many seconds later."""
    worth = age.astype(np.float32)
    worth /= -settings.half_life_days * DAY
    return np.asarray(np.exp2(worth.clip(min=-MAX_HALF_LIVES, out=worth), out=worth))


def popularity(query: Array, page: Array, weight: Array) -> Array:
    """For each edge, its page's share of the clicks that followed all other queries."""
    by_page, by_query = (np.bincount(owner, weight).astype(np.float32) for owner in (page, query))
    return np.asarray((by_page[page] - weight).clip(0) / (weight.sum() - by_query[query]).clip(1))


def without_strays(share: Array, popularity: Array) -> Array:
    """Each share, times the chance that a click there was meant: one EM step of the mixture."""
    return np.asarray(share * share / (share + STRAY_SHARE * popularity).clip(1e-9))


def without_position_bias(share: Array, position: Array, visitors: Array) -> Array:
    """Clicks over examinations. Whoever clicked has examined the page, and some of the rest have.

    A few visitors prove little, so the correction grows with their number.
    """
    trust = (visitors / (visitors + PRIOR_VISITORS)).astype(np.float32)
    examined = 1 - trust * (1 - (1 / position).clip(LEAST_EXAMINED))
    return np.asarray(share / (share + (1 - share) * examined))
