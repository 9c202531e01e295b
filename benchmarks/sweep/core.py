"""The entry points of ner_core. A trace shows which of its public functions they do not reach."""

import inspect
import pickle
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from types import CodeType, FrameType

import numpy as np

import ner_core
from benchmarks.corpora import (
    add_mistakes,
    encode_corpus,
    generate_corpus,
    make_learnable,
    to_prose,
    with_titles,
)
from benchmarks.sweep import programs
from benchmarks.sweep.cases import Case, Growth, Size, Usage, measure_usage
from ner_core import (
    error_analysis,
    formats,
    overlap,
    packing,
    schemes,
    scoring,
    task_data,
    tokenising,
)
from ner_core.classifiers import genetic, models, validation, voting, word_lists
from ner_core.classifiers.learners import learner
from ner_core.concordance import Concordance
from ner_core.corpus import Column, Corpus, join_corpora
from ner_core.errors import InputError
from ner_core.formats import comparison
from ner_core.runner import archive, environment_specs, inspection, sandbox, starter, unconfined
from ner_core.runner.batching import BatchTagger
from ner_core.runner.environment import ensure_environment
from ner_core.runner.protocol import Runner
from ner_core.significance import Bootstrap
from ner_core.suggestions import EntitySuggester

Action = Callable[[], object]

_TOKENS = 10_000
# The usual number of tokens for each: an ensemble trains dozens of models.
_LEARNERS = {
    **dict.fromkeys(("reference", "plain", "window", "sequence", "pos", "m19"), 3000),
    **dict.fromkeys(("svm-iob2-forward", "bagged-plain"), 1000),
    **dict.fromkeys(("majority", "weighted", "genetic", "svm-vote-iob2-vc"), 400),
}
_INSTALLS = "it installs packages, or changes what every site on the machine shares"
_FORMATS_MESSAGE = "it only formats a message"
# Keyed by name prefix.
EXCLUDED = {
    "ner_core.runner.nltk_data": _INSTALLS,
    "ner_core.runner.environment": _INSTALLS,
    "ner_core.runner.environment_specs.save_spec": _INSTALLS,
    "ner_core.runner.confinement.explain_launch_failure": _FORMATS_MESSAGE,
    "ner_core.runner.diagnosis.explain_limit": _FORMATS_MESSAGE,
    "ner_core.errors.format_count": _FORMATS_MESSAGE,
}

_called_code: set[CodeType] = set()


class Inputs:
    def __init__(self, tokens: int) -> None:
        self.gold = gold = make_learnable(generate_corpus(max(tokens, 100)))
        self.labels = gold.require_labels()
        self.rows = gold.split_by_sentence(self.labels)
        self.noisy_rows = [add_mistakes(self.rows, 0.05, seed) for seed in range(5)]
        self.votes = [
            Column.from_strings(label for row in rows for label in row) for rows in self.noisy_rows
        ]
        self.tagged = [gold.with_labels(vote) for vote in self.votes]
        self.words = gold.split_by_sentence(gold.tokens)
        self.label_set = formats.infer_label_set(gold)

    @cached_property
    def tsv(self) -> bytes:
        return formats.write(self.gold, "tsv")


def _expect_error(action: Action) -> None:
    with suppress(InputError):
        action()
        raise RuntimeError("bad input was accepted")


def _get_format_cases(inputs: Inputs) -> dict[str, Callable[[], Action]]:
    """Return factories, each of which builds its input and returns the action to time."""
    gold, read = inputs.gold, formats.read
    rows = list(gold.iter_sentences())
    pairs = [[(token, label) for token, _, label in row] for row in rows]

    def prepare_write(name: str) -> Action:
        return partial(formats.write, gold, name)

    def prepare_read(name: str) -> Action:
        return partial(read, encode_corpus(gold, name))

    return {
        **{f"formats.write {name}": partial(prepare_write, name) for name in formats.WRITERS},
        **{
            f"formats.read {name}": partial(prepare_read, name)
            for name in (*formats.WRITERS, "printed")
        },
        "formats.read numpy": lambda: partial(read, pickle.dumps(list(map(np.array, rows)))),
        "formats.read unknown labels": lambda: partial(
            _expect_error, partial(read, inputs.tsv, labels="AO")
        ),
        "formats.read code": lambda: partial(
            _expect_error, partial(read, pickle.dumps([rows, print]))
        ),
        "formats.read nested": lambda: partial(
            _expect_error, partial(read, pickle.dumps([*rows, 7]))
        ),
        "formats.read too much": lambda: partial(
            _expect_error,
            partial(read, inputs.tsv + b"\n" * 10**4, limits=formats.FileLimits(max_tokens=1)),
        ),
        "formats.get_format_by_extension": lambda: partial(formats.get_format_by_extension, ".tsv"),
        "formats.read_result": lambda: partial(
            formats.read_result, pickle.dumps(pairs), gold, inputs.label_set
        ),
        "formats.read_plain_text": lambda: partial(
            formats.read_plain_text, to_prose(gold).encode(), []
        ),
        "comparison.read_side_by_side": lambda: partial(
            comparison.read_side_by_side,
            "\n\n".join("\n".join(" ".join((*r, r[2])) for r in row) for row in rows).encode(),
        ),
        "task_data.read_training_set": lambda: partial(task_data.read_training_set, inputs.tsv),
        "task_data.read_test_set": lambda: partial(
            task_data.read_test_set, inputs.tsv, labels=inputs.label_set, needs_pos=True
        ),
        "tokenising.tokenise": lambda: partial(
            tokenising.tokenise,
            to_prose(gold),
            tokenising.Conventions.of(gold),
            formats.STAFF_LIMITS,
        ),
    }


def _get_computation_cases(inputs: Inputs) -> dict[str, Action]:
    gold, prediction = inputs.gold, inputs.tagged[0]

    def compute_interval() -> object:
        counts = np.stack([scoring.count_by_sentence(gold, c)[:, 0] for c in inputs.tagged], axis=1)
        spread = Bootstrap().sample_f1([counts])
        return spread and (
            spread.compute_interval(0, 0.9),
            spread.compute_p_values(0, np.full(5, 0.9)),
        )

    def search_concordance() -> object:
        index = Concordance(gold)
        return [list(index.iter_entities(n)) for n in index.search(["w1"]).sentences]

    def suggest_labels() -> object:
        suggester = EntitySuggester(Concordance(gold))
        return [list(suggester.find_entities(words)) for words in inputs.words]

    def find_mistakes() -> object:
        found = error_analysis.find_mistakes(
            gold, prediction, error_analysis.build_vocabulary(gold)
        )
        return list(found), error_analysis.make_excerpt(gold, 0, 1)

    def match_word_lists() -> object:
        read = word_lists.read_word_lists("\n".join(gold.tokens.values[:2000]).encode())
        return word_lists.WordListIndex(word_lists.merge_word_lists(read)["words"]).mark(
            gold.tokens, gold.offsets
        )

    return {
        "corpus.Corpus": lambda: Corpus.from_sentences(gold.iter_sentences()).split_by_sentence(
            gold.tokens
        ),
        "formats.convert_to_label_set": lambda: formats.convert_to_label_set(
            gold, inputs.label_set
        ),
        "tokenising.Conventions": lambda: tokenising.Conventions.of(gold),
        "corpus.join_corpora": lambda: join_corpora([Corpus.from_tokens(inputs.words)] * 2),
        "schemes.convert": lambda: schemes.detect_scheme(
            schemes.convert(gold, schemes.Scheme.IOBES)
        ),
        "scoring.score": lambda: scoring.score(gold, prediction).as_dict(),
        "scoring.score_by_label": lambda: scoring.macro(
            scoring.score_by_label(gold, prediction).span.values()
        ),
        "scoring.score_lists": lambda: scoring.score_lists(inputs.rows, inputs.noisy_rows[0]),
        "comparison.make_comparable": lambda: comparison.make_comparable(gold, prediction),
        "significance.Bootstrap": compute_interval,
        "error_analysis.find_mistakes": find_mistakes,
        "error_analysis.compute_disagreement": lambda: error_analysis.compute_disagreement(
            inputs.labels, inputs.votes
        ),
        "concordance.Concordance": search_concordance,
        "suggestions.EntitySuggester": suggest_labels,
        "overlap.hash_sentences": lambda: overlap.hash_sentences(gold),
        "packing, a corpus": lambda: packing.unpack_corpus(packing.pack_corpus(gold)),
        "packing, predictions": lambda: packing.unpack_predictions(
            packing.pack_predictions(inputs.tagged)
        ),
        "word_lists": match_word_lists,
        "voting.vote": lambda: voting.vote(inputs.votes),
        "voting.vote_in_scheme": lambda: voting.vote_in_scheme(inputs.tagged, schemes.Scheme.IOE2),
        "genetic.select_members": lambda: genetic.select_members(inputs.votes, inputs.labels),
        "genetic.search, by span": lambda: genetic.select_members(
            inputs.votes, inputs.labels, span_offsets=gold.offsets, generations=2
        ),
        "validation.cross_validate": lambda: validation.cross_validate(learner("plain"), gold),
        "validation.learning_curve": lambda: validation.learning_curve(
            learner("plain"), gold, gold
        ),
        "batching.BatchTagger": lambda: BatchTagger(lambda corpus: corpus).tag(inputs.tagged),
        "inspection.compute_error_overlap": lambda: inspection.compute_error_overlap(
            inputs.labels, *inputs.votes[:2]
        ),
    }


def _get_runner_cases(inputs: Inputs) -> dict[str, Callable[[], Action]]:
    """Return factories that time only the runner, since the programs are other processes."""
    code = "\n".join(f"{words[0]} = {words[1:]}" for words in inputs.words).encode()
    files = starter.read_starter_files() | programs.make_files() | {"words.py": code}
    packed, limits = archive.write_archive(files), sandbox.Limits(60, 2048)

    environment = ensure_environment(environment_specs.CURRENT_SPEC)

    def prepare_run(content: bytes, **options: Callable[..., object]) -> Action:
        runner = Runner(environment, inputs.gold, inputs.label_set, limits, limits, **options)  # type: ignore[arg-type]

        def train_and_test() -> object:
            _, trained = runner.train(archive.read_archive(content))
            return trained and (
                inspection.contains_logistic_regression(trained, files),
                runner.test_with_unseen_text(trained, inputs.gold),
            )

        return train_and_test

    def compare_sketches() -> object:
        return inspection.compute_code_overlap(
            inspection.compute_code_sketch(files), inspection.compute_code_sketch(files)
        )

    return {
        "archive.write_archive": lambda: partial(archive.write_archive, files),
        "archive.read_archive": lambda: partial(archive.read_archive, packed),
        "inspection.compute_code_sketch": lambda: compare_sketches,
        "recipes": lambda: (
            lambda: environment_specs.EnvironmentSpec.from_dict(
                environment_specs.find_spec("current").as_dict()
            )
        ),
        "sandbox.run_self_test": lambda: partial(sandbox.run_self_test, environment),
        "protocol.Runner": partial(prepare_run, packed),
        "protocol.Runner, unconfined": partial(
            prepare_run, packed, launch=unconfined.run_unconfined
        ),
    }


def _prepare_fit(name: str, tokens: int) -> Callable[[], bytes]:
    training = Inputs(tokens).gold
    return lambda: learner(name).fit(training).to_bytes()


def _prepare_predict(name: str, tokens: int, test: Corpus) -> Action:
    stored = _prepare_fit(name, tokens)()
    return lambda: models.load(stored).predict(test)


def iter_cases(size: Size) -> Iterator[Case]:
    inputs = Inputs(size.of(_TOKENS))
    factories = _get_format_cases(inputs) | _get_runner_cases(inputs)
    factories |= {
        name: partial(partial, action) for name, action in _get_computation_cases(inputs).items()
    }
    for name, tokens in _LEARNERS.items():
        factories[f"fit {name}"] = partial(_prepare_fit, name, size.of(tokens))
        factories[f"predict {name}"] = partial(
            _prepare_predict, name, Size.SMALL.of(tokens), inputs.gold
        )
    titles = with_titles(generate_corpus(size.of(_LEARNERS["reference"])))
    factories["fit reference, for titles"] = lambda: partial(learner().fit, titles)
    for name, factory in factories.items():
        yield Case(
            f"ner_core {name}", Growth.LINEAR, _LazyMeasurement(factory, traced=size is Size.SMALL)
        )


class _LazyMeasurement:
    def __init__(self, factory: Callable[[], Action], *, traced: bool) -> None:
        self._factory, self._traced = factory, traced

    @cached_property
    def _action(self) -> Action:
        action = self._factory()
        if self._traced:
            sys.setprofile(_record_call)
            try:
                action()
            finally:
                sys.setprofile(None)
        return action

    def __call__(self) -> Usage:
        return measure_usage(self._action)


def _record_call(frame: FrameType, event: str, _: object) -> None:
    _called_code.add(frame.f_code)


def get_untimed() -> dict[str, str]:
    """Return the public functions that no case called. Call it after the small cases have run."""
    return {
        name: next((reason for prefix, reason in EXCLUDED.items() if name.startswith(prefix)), "")
        for name, code in find_public_functions().items()
        if code not in _called_code
    }


def find_public_functions() -> dict[str, CodeType]:
    """Return public functions and methods, except those of protocols, which have no body."""
    functions = {}
    for module in pkgutil.walk_packages(ner_core.__path__, "ner_core."):
        values = [v for v in vars(import_module(module.name)).values() if inspect.getmodule(v)]
        classes = [
            v for v in values if inspect.isclass(v) and not getattr(v, "_is_protocol", False)
        ]
        for value in [*values, *(member for cls in classes for member in vars(cls).values())]:
            function = inspect.unwrap(value) if inspect.isroutine(value) else None
            if inspect.isfunction(function) and function.__module__ == module.name:
                name = f"{module.name}.{function.__qualname__}"
                if "._" not in name and "<" not in name:
                    functions[name] = function.__code__
    return functions
