"""The conclusions of a diagnosis, in plain words."""

from coursekit.imbalance._comparison import RemedyComparison
from coursekit.typology import Typology

ACTIONS = {
    "none": "keep the classifier as it is",
    "threshold": "tune the decision threshold by cross-validation",
    "weights": "weight the rows so that both classes count equally",
    "undersampling": "drop majority rows at random until the classes are equally large",
    "oversampling": "repeat minority rows until the classes are equally large",
    "SMOTE": "add synthetic minority rows with SMOTE",
    "cleaning": "drop the majority rows that lie next to minority rows",
}
_RELIABLE_MINORITY_COUNT = 50


def select_remedy(comparison: RemedyComparison) -> str:
    """The simplest remedy that beats none, and that the best one does not beat."""
    gains = comparison.compute_gains()
    helpful = gains[gains["low"] > 0]
    if helpful.empty:
        return "none"
    best = helpful["gain"].idxmax()
    losses = comparison.compute_gains(best)
    simplest_first = [name for name in ACTIONS if name in helpful.index] + list(helpful.index)
    return next(name for name in simplest_first if name == best or losses["high"][name] >= 0)


def write_recommendation(comparison: RemedyComparison) -> list[str]:
    """The paragraphs of the recommendation."""
    remedy, gains = select_remedy(comparison), comparison.compute_gains()
    action = ACTIONS.get(remedy, f"resample with {remedy}")
    best = gains["gain"].idxmax() if len(gains) and gains["gain"].max() > 0 else "none"
    if remedy != "none":
        paragraphs = [f"{action[0].upper()}{action[1:]}. {_describe_effect(comparison, remedy)}"]
        others = comparison.compute_gains(remedy).drop("none")
        if equals := ", ".join(others.index[others["high"] >= 0]):
            paragraphs.append(f"Too close or too noisy to rank against it: {equals}.")
    elif best == "none":
        paragraphs = ["Use no remedy: none did better than the classifier as it is."]
    else:
        paragraphs = [
            "No remedy did clearly better than none: the differences are within noise. More "
            "repeats, or more minority rows, may show a gain.",
            f"The best on average was {best}. {_describe_effect(comparison, best)}",
        ]
    if comparison.compute_gain_over_constant(best)["low"] <= 0:
        paragraphs.insert(
            0,
            "Do not rely on this model yet. With or without a remedy, it is not clearly better "
            "than flagging every row or none, whichever scores better.",
        )
    paragraphs.append(_describe_difficulty(comparison.typology))
    if comparison.miss_cost is None:
        paragraphs.append(
            "The remedies were ranked by macro-F1, which knows nothing of your costs. If a miss is "
            "much worse than a false alarm, run this again with a miss cost."
        )
    return paragraphs


def _describe_effect(comparison: RemedyComparison, remedy: str) -> str:
    summary, gain = comparison.summary(), comparison.compute_gains().loc[remedy]
    is_minority = comparison.typology.types != "X"
    hits = summary["recall"] * is_minority.sum()
    alarms = summary["false_alarm_rate"] * (~is_minority).sum()
    if comparison.miss_cost is None:
        change = "Macro-F1 changes by {gain:+.3f} (95% interval: {low:+.3f} to {high:+.3f})."
    else:
        change = (
            "The saving for each 100 rows is {gain:.3g} (95% interval: {low:.3g} to {high:.3g})."
        )
    return (
        f"It finds about {hits[remedy]:,.0f} of the {is_minority.sum():,} minority rows with "
        f"{alarms[remedy]:,.0f} false alarms. Without a remedy it finds "
        f"{hits['none']:,.0f}, with {alarms['none']:,.0f} false alarms. {change.format(**gain)}"
    )


def _describe_difficulty(typology: Typology) -> str:
    shares, count = typology.percentages, len(typology.neighbors)
    isolated_share = shares["rare"] + shares["outlier"]
    if shares["safe"] >= 50:
        text = (
            f"{shares['safe']:.0f}% of the minority rows are safe: they lie among their own kind, "
            "where a classifier needs little help."
        )
    elif isolated_share >= 40:
        text = (
            f"{isolated_share:.0f}% of the minority rows are isolated, of the types rare and "
            "outlier. Finding those costs many false alarms, so check their labels, and look for "
            "better columns."
        )
    else:
        text = (
            f"{shares['borderline']:.0f}% of the minority rows are borderline. Where the classes "
            "overlap, a remedy trades false alarms for recall, and only better columns reduce both."
        )
    if count < _RELIABLE_MINORITY_COUNT:
        text += f" With only {count} minority rows, only a large gain can be told from noise."
    return text
