"""Fits the weights of the patch guess, writes them into the package, and prints a cross-validated score.

Run: python training/fit.py CLONES    (needs the extra `training`)
"""

import json
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from charters import Charter, read_charters
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from vaultkeeper.features.purge.patches import Surroundings, Weights, introduction, is_patch_there, surroundings, terms
from vaultkeeper.note.passages import read_passages

HERE = Path(__file__).parent
TARGET = HERE.parent / "vaultkeeper/features/purge/patch_weights.json"
FOLDS = 5
KEPT_TERMS = 24_000
# A term of fewer sources is somebody's own wording or name, and says nothing about other charters.
FEWEST_SOURCES = 3
HEADING_WEIGHT = 0.3
# Picked rules are far more often patches than a charter's rules are. At full weight they make facts look like patches.
PICKED_WEIGHT = 0.2
# Doubtful rules are worded much like patches, and counting them as such finds more of the clear ones.
DOUBTFUL_WEIGHT = 0.14
STOCK_WEIGHT = 12  # enough for each stock rule to be guessed right
# Each file, with the weight of its rules and the share of a term that only they have. That term takes up part of the
# difference between a file in which half the rules are patches and real charters, in which a tenth are.
INVENTED = [
    ("invented-rules.jsonl", 1, 0.2),
    ("invented-rules-in-other-languages.jsonl", 0.3, 0.1),
    ("stock-rules.jsonl", STOCK_WEIGHT, 0),
]


class Example(NamedTuple):
    source: str
    terms: dict[str, float]
    is_patch: bool
    weight: float = 1


def fold(source: str) -> int:
    return zlib.crc32(source.encode()) % FOLDS


def real_examples(charter: Charter) -> Iterator[Example]:
    """A heading or lead-in without a label takes that of most of the rules under it."""
    for part in read_passages(charter.text):
        patches, facts = charter.count(part)
        below = [p >= f for p, f in map(charter.count, part.children) if p or f]
        if part.is_lesson and (patches or facts):
            yield Example(charter.source, terms(part.wording), patches >= facts)
        elif below and (np.mean(below) <= 0.25 or (np.mean(below) >= 0.75 and len(below) > 1)):
            own = terms(introduction(part)) | {"<heading>": 3}  # a bias of their own
            yield Example(charter.source, own, np.mean(below) > 0.5, HEADING_WEIGHT)


def picked_examples(charter: Charter) -> Iterator[Example]:
    """Only some of its rules have a label, mostly those that are hard to tell."""
    for part in read_passages(charter.text):
        if part.line in charter.doubtful_lines:
            yield Example(charter.source, terms(part.wording), True, DOUBTFUL_WEIGHT)
        elif any(counts := charter.count(part)):
            yield Example(charter.source, terms(part.wording), counts[0] > 0, PICKED_WEIGHT)


def invented_examples() -> Iterator[Example]:
    for name, weight, offset in INVENTED:
        for rule in map(json.loads, (HERE / name).read_text(encoding="utf-8").splitlines()):
            yield Example(rule["text"], terms(rule["text"]) | {f"<{name}>": offset}, rule["label"] == "patch", weight)


def fit_words(examples: Sequence[Example]) -> Weights:
    """A logistic regression, in which a term that one kind uses far more than the other may weigh more."""
    vectorizer = DictVectorizer()
    shares = vectorizer.fit_transform([each.terms for each in examples])
    names = vectorizer.feature_names_
    is_patch = np.array([each.is_patch for each in examples])
    sources = Counter(term for _, term in {(each.source, term) for each in examples for term in each.terms})
    stock = {term for each in examples if each.weight == STOCK_WEIGHT for term in each.terms}
    in_patches, in_facts = (1 + np.ravel((shares[rows] > 0).sum(axis=0)) for rows in (is_patch, ~is_patch))
    scale = 0.5 + np.abs(np.log(in_patches / in_patches.sum() / (in_facts / in_facts.sum())))
    scale *= [sources[name] >= FEWEST_SOURCES or name in stock for name in names]
    model = LogisticRegression(C=16, solver="liblinear", dual=True, tol=0.01, max_iter=1000, random_state=0)
    for _ in range(2):  # the second time with only the terms that mattered most
        model.fit(shares.multiply(scale).tocsr(), is_patch, [each.weight for each in examples])
        found = model.coef_[0] * scale
        worth = np.abs(found) * (in_patches + in_facts) ** 0.25
        scale *= worth >= np.sort(worth)[-KEPT_TERMS]
    kept = {name: round(weight, 1) for name, weight in zip(names, found, strict=True) if not name.startswith("<")}
    return Weights(round(model.intercept_[0], 2), {name: weight for name, weight in kept.items() if weight}, [])


def unseen_surroundings(charter: Charter, odds: Callable[[str], float]) -> Iterator[tuple[Surroundings, int, int]]:
    rules = [part for part in read_passages(charter.text) if part.is_lesson]
    for part, around in surroundings(rules, odds).items():
        if any(counts := charter.count(part)):
            yield around, *counts


def main() -> None:
    charters = list(read_charters("tuning.jsonl", Path(sys.argv[1])))
    picked = read_charters("picked-rules.jsonl", Path(sys.argv[1]))
    examples = [*chain(*map(real_examples, charters), *map(picked_examples, picked), invented_examples())]
    # The surroundings are weighed on words that were fitted without that repository, as a user's charter will be.
    without = [fit_words([each for each in examples if fold(each.source) != n]) for n in range(FOLDS)]
    rows = [row for each in charters for row in unseen_surroundings(each, without[fold(each.source)].odds)]
    model = LogisticRegression(C=100, max_iter=500).fit(
        [row[0] for row in rows], [patches >= facts for _, patches, facts in rows]
    )
    factors = [round(each, 2) for each in (*model.coef_[0], model.intercept_[0])]
    weights = fit_words(examples)._replace(surroundings=factors)
    TARGET.write_text(json.dumps(weights._asdict(), ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
    right, wrong = np.sum([counts for around, *counts in rows if is_patch_there(around, factors)], axis=0)
    patches = sum(len(each.patch_lines) for each in charters)
    print(f"{len(charters)} charters, {patches} patch lines, {len(weights.terms)} terms")
    print(f"cross-validated: precision {right / (right + wrong):.2f}, recall {right / patches:.2f}")


if __name__ == "__main__":
    main()
