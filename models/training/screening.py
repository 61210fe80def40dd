"""Learn from the validation rows which texts are easy, and what in-scope texts look like."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from docsort.features.tokens import Tokenizer
from docsort.features.vocabulary import Vocabulary
from docsort.models.cascade import Cascade, Gate
from docsort.models.classifier import Classifier
from docsort.models.lexicon import Lexicon
from docsort.models.novelty import Evidence, Novelty, lead
from docsort.models.parts.base import OutOfFold
from docsort.models.policy import Policy
from docsort.models.training.blending import fit_blend
from docsort.models.training.job import Job

_LEXICON_WORDS = 20_000
_FEWEST_ROWS_FOR_A_CASCADE = 200
_CERTAINTIES = (0.98, 0.99, 0.995, 0.999)
_UNUSUAL_SHARE = 0.1  # The rows with the most unusual words, which never exit early.
_MOST_REGRET = 0.001  # The accuracy that a cascade may be expected to lose.
_WORTH_A_CASCADE = 0.2  # The share of the rows that must exit early.


def with_screening(
    classifier: Classifier,
    job: Job,
    tokenizer: Tokenizer,
    parts: Sequence[OutOfFold],
    favour: np.ndarray,
) -> Classifier:
    """The classifier with its novelty, and a cascade if that costs next to nothing.

    `favour` is what the policy has added to the fitted blend's shifts.
    """
    logits = classifier.blend.logits([part.logits for part in parts])
    coverage = _held_out_coverage(job, tokenizer)
    evidence = Evidence.of(logits, coverage, parts[-1].nearness)
    cascade, early = None, np.zeros(len(logits), bool)
    if parts[1:] and classifier.parts[-1].costly and len(logits) >= _FEWEST_ROWS_FOR_A_CASCADE:
        blend = fit_blend(job.validation, parts[:-1]).blend
        blend = replace(blend, shifts=blend.shifts + favour)
        cheap = blend.logits([part.logits for part in parts[:-1]])
        if gate := _widest_gate(classifier.policy, cheap, logits, coverage):
            cascade, early = (
                Cascade(blend, gate),
                gate.opens(cheap, coverage, job.targets.multilabel),
            )
            evidence = evidence._replace(early_lead=lead(cheap))
    lexicon = _lexicon(job, tokenizer, job.training_rows)
    novelty = Novelty.fit(evidence, early, job.targets.classes)
    record = replace(classifier.record, early_share=float(early.mean()))
    return replace(classifier, record=record, lexicon=lexicon, novelty=novelty, cascade=cascade)


def _lexicon(job: Job, tokenizer: Tokenizer, rows: np.ndarray) -> Lexicon:
    words = job.words(tokenizer, rows, hashed=False)
    return Lexicon(tokenizer, Vocabulary.fit(words, _LEXICON_WORDS))


def _held_out_coverage(job: Job, tokenizer: Tokenizer) -> np.ndarray:
    found = []
    for fold in job.validation.folds:
        lexicon = _lexicon(job, tokenizer, job.training_rows_without(fold))
        found.append(lexicon.coverage_of(job.tokens(tokenizer, np.flatnonzero(fold))))
    return np.concatenate(found)


def _widest_gate(
    policy: Policy, cheap: np.ndarray, whole: np.ndarray, coverage: np.ndarray
) -> Gate | None:
    """The loss is judged by the whole model's probabilities, which are steadier than the labels."""
    known = np.ones(len(whole), bool)
    best, quick = policy.apply(whole, known), policy.apply(cheap, known)
    regret = np.abs(best.confidence - policy.confidence(best.calibrated, quick.chosen))
    for certainty in _CERTAINTIES:
        gate = Gate(certainty, float(np.quantile(coverage, _UNUSUAL_SHARE)))
        early = gate.opens(cheap, coverage, policy.multilabel)
        if early.mean() >= _WORTH_A_CASCADE and np.mean(regret * early) <= _MOST_REGRET:
            return gate
    return None
