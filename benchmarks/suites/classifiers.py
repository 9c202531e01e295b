"""The built-in classifiers on real corpora: their accuracy, and their speed against baselines."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.baselines import Crf, DictPipeline, Sentences
from benchmarks.harness import Result, suite, time_best, time_call
from ner_core import formats
from ner_core.classifiers import catalogue
from ner_core.classifiers.ensembles import FOLD_COUNT, held_out
from ner_core.classifiers.genetic import VoteFitness, select_members
from ner_core.classifiers.interface import Learner, Model, ignore_progress
from ner_core.classifiers.learners import learner
from ner_core.classifiers.perturbation import perturb_model
from ner_core.classifiers.pos import move_pos_to_labels
from ner_core.classifiers.svm import compute_weight, create_svm_systems, detect_label_format
from ner_core.classifiers.validation import Folds, learning_curve, select
from ner_core.classifiers.voting import vote, vote_in_scheme
from ner_core.corpus import Column, Corpus, join_corpora
from ner_core.scoring import score

_LARGE_TOKENS, _SMALL_TOKENS, _SEARCH_TOKENS = 200_000, 1_000, 300_000
# While the reference was developed, every other block of this many sentences was kept unseen.
_BLOCK_SIZE = 100
_HELD_OUT_DOMAINS = ("arts", "law", "royalty")
_DEMO = Path(__file__).parents[2] / "leaderboard/demo/corpus"


@dataclass(frozen=True)
class Accuracy(Result):
    """An accuracy, which must be at least the target if there is one."""

    baseline: float = 0
    target: float = 0

    @property
    def met(self) -> bool:
        return self.ours >= self.target

    def as_dict(self) -> dict[str, object]:
        unused = dict.fromkeys(("baseline", "ratio"))
        outcome = {"target": self.target or None, "met": self.met}
        return {"name": self.name, "ours": self.ours, **unused, **outcome}

    def __str__(self) -> str:
        verdict = f"{f'>= {self.target:g}':>26}  {'met' if self.met else 'MISSED'}"
        return f"{self.name:<76}{self.ours:10.4f}{verdict if self.target else ''}"


def _read(path: Path, **options: Any) -> Corpus:
    return formats.read(path.read_bytes(), **options).corpus


@dataclass
class _BaselineAdapter:
    """A baseline tagger behind the interface of the built-in classifiers."""

    tagger: DictPipeline | Crf

    def train(self, training: Corpus) -> Callable[[Corpus], Corpus]:
        tag = self.tagger.fit(list(training.iter_sentences())).tag
        return lambda test: test.with_labels(Column.from_strings(tag(list(test.iter_sentences()))))


def _measure_reference(data: Path, quick: bool) -> Iterator[Result]:
    training = _read(data / "title/train.tsv")
    tests = {name: _read(data / f"title/{name}.tsv") for name in ("newswire", "genres")}
    for name, test in list(tests.items()):
        unseen = np.flatnonzero(np.arange(test.sentence_count) // _BLOCK_SIZE % 2)
        tests[f"unseen half of {name}"] = select(test, unseen)
    tests["unseen demo domains"] = join_corpora(
        [_read(_DEMO / f"{n}.tsv") for n in _HELD_OUT_DOMAINS]
    )

    trainers: dict[str, Callable[[Corpus], Callable[[Corpus], Corpus]]] = {
        "reference": lambda corpus: learner().fit(corpus).predict,
        "plain": lambda corpus: learner(catalogue.PLAIN_CLASSIFIER).fit(corpus).predict,
        "DictVectorizer": _BaselineAdapter(DictPipeline()).train,
        "CRFsuite": _BaselineAdapter(Crf()).train,
    }
    splits = list(map(Folds(training, 5).split, range(5)))
    for system, train in trainers.items():
        is_reference = system == "reference"
        in_domain = fmean(
            score(fold, train(training_fold)(fold)).token.f1 for training_fold, fold in splits
        )
        yield Accuracy(
            f"titles, {system}: token F1 in 5 folds", in_domain, target=0.91 * is_reference
        )
        predict = train(training)
        for name, test in tests.items():
            target = 0.72 * (is_reference and name in ("newswire", "genres"))
            f1 = score(test, predict(test)).token.f1
            yield Accuracy(f"titles, {system}: token F1 on {name}", f1, target=target)
    yield from _measure_robustness(
        splits, learner(catalogue.POS_CLASSIFIER).fit(_read(data / "ewt/train.tsv"))
    )


def _measure_robustness(splits: list[tuple[Corpus, Corpus]], pos_tagger: Model) -> Iterator[Result]:
    def change_case(transform: Callable[[str], str], corpus: Corpus) -> Corpus:
        return pos_tagger.predict(replace(corpus, tokens=corpus.tokens.map(transform)))

    transforms: dict[str, Callable[[Corpus], Corpus]] = {
        "another tagger's POS": pos_tagger.predict,
        "no POS": partial(replace, pos=None),
        "lower case, tagged again": partial(change_case, str.lower),
        "upper case, tagged again": partial(change_case, str.upper),
    }
    for name in (catalogue.DEFAULT_CLASSIFIER, "window"):
        trained = [(learner(name).fit(training_fold), fold) for training_fold, fold in splits]
        for description, transform in transforms.items():
            f1 = fmean(
                score(fold, model.predict(transform(fold))).token.f1 for model, fold in trained
            )
            yield Accuracy(f"titles, {name}: token F1 in 5 folds with {description}", f1)


def _measure_speed(data: Path, quick: bool) -> Iterator[Result]:
    """Time each system from lists of tuples to a list of labels."""
    training = list(_read(data / "title/train.tsv").iter_sentences())
    text = _read(data / "title/newswire.tsv")
    repeats = 2 if quick else 5

    def fit(name: str) -> Model:
        return learner(name).fit(Corpus.from_sentences(training))

    def tag(model: Model, sentences: Sentences) -> list[str]:
        return model.predict(Corpus.from_sentences(sentences)).require_labels().to_list()

    pipeline, crf = DictPipeline(), Crf().fit(training)
    times = time_best(partial(fit, "window"), partial(pipeline.fit, training), repeats=repeats)
    yield Result("train window against DictVectorizer, s", times[0], times[1], 2, True)

    models = {name: fit(name) for name in ("window", catalogue.DEFAULT_CLASSIFIER)}
    for size, targets in ((_LARGE_TOKENS, (15, 5)), (_SMALL_TOKENS, (1, 1))):
        sentences = list(text.iter_sentences())[: np.searchsorted(text.offsets, size)]
        labels, baseline_labels = tag(models["window"], sentences), pipeline.tag(sentences)
        agreement = float(np.mean(np.array(labels) == np.array(baseline_labels)))
        yield Accuracy(f"window agrees with DictVectorizer on {size:,} tokens", agreement)
        actions = [partial(tag, model, sentences) for model in models.values()]
        actions += [partial(pipeline.tag, sentences), partial(crf.tag, sentences)]
        window, default, *others = time_best(
            *actions, repeats=repeats * (1 if size > _SMALL_TOKENS else 10)
        )
        for system, time, target in zip(
            ("DictVectorizer", "CRFsuite"), others, targets, strict=True
        ):
            yield Result(
                f"tag {size:,} tokens: window against {system}, s", window, time, target, True
            )
            name = f"tag {size:,} tokens: reference against {system}'s window, s"
            yield Result(name, default, time, 1, True)


def _measure_chunking(data: Path, quick: bool) -> Iterator[Result]:
    training, test = (_read(data / f"conll2000/{part}.txt") for part in ("train", "test"))
    tagged, single_f1 = [], {}
    weights: dict[catalogue.Weighting, list[float]] = {key: [] for key in catalogue.Weighting}
    for system in create_svm_systems({}, seed=0):
        trained = system.train(training)
        tagged.append(trained.model.predict(test))
        name = f"{system.scheme} {'backward' if system.backward else 'forward'}"
        single_f1[name] = 100 * score(test, tagged[-1]).span.f1
        yield Accuracy(f"CoNLL-2000, {name}: span F1", single_f1[name])
        for weighting, values in weights.items():
            values.append(compute_weight(system, trained, training, weighting, ignore_progress))
            if weighting is not catalogue.Weighting.UNIFORM:
                yield Accuracy(f"CoNLL-2000, {name}: {weighting} weight", values[-1])

    # The system and the vote that must meet a target are chosen without the test file.
    best = list(single_f1)[np.argmax(weights[catalogue.Weighting.CROSS_VALIDATION])]
    yield Accuracy(
        f"CoNLL-2000, best in cross-validation ({best}): span F1", single_f1[best], target=93.5
    )
    for name, (scheme, weighting) in catalogue.SVM_VOTES.items():
        voted = detect_label_format(training).apply(
            vote_in_scheme(tagged, scheme, weights[weighting])
        )
        target = 93.9 * (name == "svm-vote-iob2-vc")
        yield Accuracy(
            f"CoNLL-2000, {name}: span F1", 100 * score(test, voted).span.f1, target=target
        )


def _measure_bengali(data: Path, quick: bool) -> Iterator[Result]:
    training = _read(data / "bengali/train.txt", skip_broken=True)
    test = _read(
        data / "bengali/test.txt", skip_broken=True, labels=formats.infer_label_set(training)
    )
    members: list[Learner] = list(map(learner, catalogue.MAXENT_MEMBERS))
    models: list[Model] = []
    training_time = time_call(lambda: models.extend(member.fit(training) for member in members))
    tagged = [model.predict(test).require_labels() for model in models]

    gold, folds = training.require_labels(), Folds(training, FOLD_COUNT)
    predictions = held_out(members, folds, ignore_progress)
    selection = select_members(predictions, gold, folds.of_tokens)
    names = " ".join(f"M{index + 1}" for index in selection.members)
    results = dict(zip(map(str.upper, catalogue.MAXENT_MEMBERS), tagged, strict=True)) | {
        "majority": vote(tagged),
        "weighted": vote(tagged, VoteFitness(predictions, gold, folds.of_tokens).weights.tolist()),
        f"genetic ({names})": vote(
            [tagged[index] for index in selection.members], selection.weights
        ),
    }
    for name, labels in results.items():
        scores = score(test, test.with_labels(labels))
        yield Accuracy(f"Bengali, {name}: token F1", 100 * scores.token.f1)
        yield Accuracy(f"Bengali, {name}: span F1", 100 * scores.span.f1)

    # The corpus is smaller than this, so its predictions are repeated.
    *votes, truth = (
        Column(c.values, np.resize(c.codes, _SEARCH_TOKENS)) for c in (*predictions, gold)
    )
    search_time = time_call(
        partial(select_members, votes, truth, np.resize(folds.of_tokens, _SEARCH_TOKENS))
    )
    name = f"search over {_SEARCH_TOKENS:,} tokens against training the 19 once, s"
    yield Result(name, search_time, training_time, 1)


def _measure_pos(data: Path, quick: bool) -> Iterator[Result]:
    training, test = (
        move_pos_to_labels(_read(data / "ewt" / n)) for n in ("train.tsv", "test.conllu")
    )
    # No Penn tag is O, so token F1 is accuracy.
    for name in ("sequence", "bagged-sequence"):
        for tokens, scores in learning_curve(learner(name), training, test).items():
            title = f"EWT, {name.replace('sequence', 'pos')} on {tokens:,} tokens: accuracy"
            yield Accuracy(
                title, 100 * scores.token.f1, target=93.5 * (tokens == training.token_count)
            )


def _measure_secret_noise(data: Path, quick: bool) -> Iterator[Result]:
    """Measure on text that takes no part in choosing the noise, as a class's datasets do."""

    def split_halves(corpus: Corpus) -> list[Corpus]:
        block_parities = np.arange(corpus.sentence_count) // _BLOCK_SIZE % 2
        return [select(corpus, np.flatnonzero(block_parities == parity)) for parity in (0, 1)]

    titles = _read(data / "title/train.tsv")
    hidden_newswire, newswire = split_halves(_read(data / "title/newswire.tsv"))
    training, held_out_titles = Folds(titles, 3).split(0)
    hidden_titles, held_out_titles = split_halves(held_out_titles)
    demo_domains = {path.stem: _read(path) for path in sorted(_DEMO.glob("*.tsv"))}
    demo_training, demo_in_domain = Folds(demo_domains.pop("politics"), 6).split(0)
    demo_tests = [demo_in_domain, demo_domains.pop("law")]
    setups = [
        (
            training,
            [hidden_titles, hidden_newswire],
            {
                "held-out titles": held_out_titles,
                "newswire": newswire,
                "genres": _read(data / "title/genres.tsv"),
            },
        ),
        (demo_training, demo_tests, {"demo datasets": join_corpora(list(demo_domains.values()))}),
    ]
    others = () if quick else (catalogue.PLAIN_CLASSIFIER, "svm-iob2-forward", "bagged-plain")
    for name, (corpus, hidden_tests, unseen) in product(
        (catalogue.DEFAULT_CLASSIFIER, *others), setups
    ):
        model = learner(name).fit(corpus)
        perturbed_models = [perturb_model(model, str(seed), hidden_tests) for seed in range(5)]
        for title, test in unseen.items():
            original = model.predict(test)
            predictions = [noisy.predict(test) for noisy in perturbed_models]
            worst_f1 = min(score(test, tagged).token.f1 for tagged in predictions)
            f1_change = worst_f1 - score(test, original).token.f1
            yield Accuracy(
                f"{name}, {title}: worst F1 change of 5 secrets", f1_change, target=-0.01
            )
            block_starts = np.arange(0, test.token_count, _SMALL_TOKENS)
            differences = (
                tagged.require_labels().mask_differences(original.require_labels())
                for tagged in predictions
            )
            share = fmean(np.logical_or.reduceat(mask, block_starts).mean() for mask in differences)
            yield Accuracy(f"{name}, {title}: share of 1,000-token blocks changed", share)


_PARTS = {
    "reference": _measure_reference,
    "secret": _measure_secret_noise,
    "speed": _measure_speed,
    "pos": _measure_pos,
    "bengali": _measure_bengali,
    "chunking": _measure_chunking,
}


@suite
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The directory of corpora, laid out as docs/performance.md says.",
)
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(list(_PARTS)),
    help="Run only this part; may be repeated. With --quick the default is reference and speed.",
)
def main(quick: bool, data: Path, parts: tuple[str, ...]) -> Iterator[Result]:
    """The accuracy and speed of the built-in classifiers."""
    with threadpool_limits(1):
        for part in parts or (("reference", "speed") if quick else _PARTS):
            yield from _PARTS[part](data, quick)
