"""Each probe of `audit` as a function.

Further keywords are the other keys of an audit's file, such as `baseline` and `metric`, or `ledger`, `alpha`
and `seed`. A probe that lacks something is INCONCLUSIVE, and its result says what.
"""

from typing import Any

from ._call import call
from ._plain import is_path, library_of, simplified
from .inputs import Data as Items
from .result import Result

Figure = float | str


def _probe(name: str, more: dict[str, Any], **keys: Any) -> Result:
    keys |= more
    options = {option: keys.pop(option, None) for option in ("ledger", "alpha", "seed")}
    for key, value in keys.items():
        if library_of(value):
            keys[key] = simplified(value.to_numpy() if hasattr(value, "columns") else value)
        elif hasattr(value, "__iter__") and not (is_path(value) or hasattr(value, "items")):
            keys[key] = list(value)
    return call("audit", {"file": keys, "groups": [name], **options})


def chain(**more: Any) -> Result:
    """Whether every seal and link of the ledger holds."""
    return _probe("chain", more)


def registration(claim_id: str, acc: Figure | None = None, n: int | None = None, **more: Any) -> Result:
    """Whether the result is what was registered: the metric, the size and the bar."""
    return _probe("registration", more, claim_id=claim_id, acc=acc, n=n)


def cascade(claim_id: str, **more: Any) -> Result:
    """Whether the claim, or one that it rests on, was retracted."""
    return _probe("cascade", more, claim_id=claim_id)


def range(acc: Figure, **more: Any) -> Result:
    """Whether the figure is within its metric's range."""
    return _probe("range", more, acc=acc)


def chance(acc: Figure, n: int, **more: Any) -> Result:
    """Whether a share of `n` items is significantly better than `baseline`."""
    return _probe("chance", more, acc=acc, n=n)


def continuous(acc: Figure, **more: Any) -> Result:
    """Whether a figure beats `baseline` by its own `std`."""
    return _probe("continuous", more, acc=acc)


def leakage(train_items: Items, test_items: Items, **more: Any) -> Result:
    """Whether a test item, or one very like it, was trained on."""
    return _probe("leakage", more, train_items=train_items, test_items=test_items)


def seeds(seed_results: Items, **more: Any) -> Result:
    """Whether every seed beats `baseline`, and the seeds agree."""
    return _probe("seeds", more, seed_results=seed_results)


def too_good(acc: Figure, **more: Any) -> Result:
    """Whether the gain over `baseline` is large enough to suspect."""
    return _probe("too-good", more, acc=acc)


def power(n: int, min_detectable_effect: float, **more: Any) -> Result:
    """Whether `n` items can find the effect."""
    return _probe("power", more, n=n, min_detectable_effect=min_detectable_effect)


def multiplicity(**more: Any) -> Result:
    """Bonferroni's α for all the claims in the ledger."""
    return _probe("multiplicity", more, check_multiplicity=True)


def grim(acc: Figure, n: int, **more: Any) -> Result:
    """Whether any count out of `n` rounds to the figure. Give it as text to keep trailing zeros."""
    return _probe("grim", more, acc=acc, n=n)


def fair_baseline(acc: Figure, competing_acc: Figure, **more: Any) -> Result:
    """Whether the lead over a competing system is real."""
    return _probe("fair-baseline", more, acc=acc, competing_acc=competing_acc)


def gaming(reward_terms: Items, **more: Any) -> Result:
    """Whether the `metric` is also a term of the training objective."""
    return _probe("gaming", more, reward_terms=reward_terms)


def scope(claimed_scope: Items, tested_scope: Items, **more: Any) -> Result:
    """Whether all that is claimed was tested."""
    return _probe("scope", more, claimed_scope=claimed_scope, tested_scope=tested_scope)


def falsifiability(claim_id: str, **more: Any) -> Result:
    """Whether the claim has a kill condition, and the result is clear of it."""
    return _probe("falsifiability", more, claim_id=claim_id)


def negative(angles: Items, **more: Any) -> Result:
    """Whether enough registered angles were tried to say that something doesn't work."""
    return _probe("negative", more, angles=angles)


def judge_parse(scores: Items, **more: Any) -> Result:
    """Whether the judge's verdicts were parsed. `None` and -1 weren't."""
    return _probe("judge-parse", more, scores=scores)


def judge_consistency(score_pairs: Items, **more: Any) -> Result:
    """Whether the judge repeats itself, from two or more verdicts an item."""
    return _probe("judge-consistency", more, score_pairs=score_pairs)


def judge_bias(pairwise_results: Items, **more: Any) -> Result:
    """Whether one place wins too often. A winner is 0 for the first and 1 for the second."""
    return _probe("judge-bias", more, pairwise_results=pairwise_results)


def inter_rater(ratings_matrix: Items, **more: Any) -> Result:
    """Whether two raters agree, from both their ratings of each item."""
    return _probe("inter-rater", more, ratings_matrix=ratings_matrix)


def judge_score_sanity(scores: Items, **more: Any) -> Result:
    """Whether the judge gives nearly everything one score."""
    return _probe("judge-score-sanity", more, scores=scores)


def judge_swap(forward_results: Items, swapped_results: Items, **more: Any) -> Result:
    """Whether one place wins in both orders."""
    return _probe("judge-swap", more, forward_results=forward_results, swapped_results=swapped_results)


def judge_transitivity(matches: Items, **more: Any) -> Result:
    """Whether majorities run in a circle, from `(first, second, winner)` rows."""
    return _probe("judge-transitivity", more, matches=matches)


def ranking_stability(scores_a: Items, scores_b: Items, **more: Any) -> Result:
    """Whether one system's lead survives resampling the items."""
    return _probe("ranking-stability", more, scores_a=scores_a, scores_b=scores_b)
