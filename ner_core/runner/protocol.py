"""The contract with a student's programs: the inputs and outputs of the trainer and the tester."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ner_core import formats
from ner_core.corpus import Column, Corpus
from ner_core.errors import InputError
from ner_core.formats.limits import MEGABYTE
from ner_core.runner.archive import CLASSIFIER_FILE, TESTER_FILE, TRAINER_FILE, Archive, to_tar
from ner_core.runner.confinement import TEMP_DIRECTORY
from ner_core.runner.diagnosis import diagnose, explain_limit
from ner_core.runner.environment import Environment
from ner_core.runner.output_files import OutputLimitExceeded, pack_directory, read_output_file
from ner_core.runner.sandbox import Limits, LimitType, ProcessResult, run_confined
from ner_core.runner.unseen_text import LONG_SENTENCE_TOKEN_COUNT, generate_unseen_text
from ner_core.runner.verdicts import RunReport, Verdict

DEFAULT_TRAIN_SECONDS = 600
DEFAULT_TEST_SECONDS = 120
DEFAULT_MEMORY_MB = 2048

_TRAINING_PATH = "/data/training.dat"
_TESTING_PATH = "/data/testing.dat"
# Outside the working directory, where a file from the trainer could pass for the tester's result.
_RESULT_PATH = PurePosixPath(TEMP_DIRECTORY, "result.dat")
_PLACEHOLDER_POS = "_"
_UNSEEN_TEXT_FAILURE = (
    f"{TESTER_FILE} failed on text that the trainer has not seen. That text has new words, "
    f"non-ASCII characters, a one-token sentence and one of {LONG_SENTENCE_TOKEN_COUNT} tokens."
)


@dataclass(frozen=True)
class Runner:
    environment: Environment
    training: Corpus
    labels: Sequence[str]
    train_limits: Limits
    test_limits: Limits
    checkpoint: Callable[[], None] = lambda: None
    launch: Callable[..., AbstractContextManager[ProcessResult]] = run_confined

    def train(self, archive: Archive) -> tuple[RunReport, bytes | None]:
        """Return the report and, if it is ok, the trained working directory as a tar."""
        inputs = {_TRAINING_PATH: self._serialize_input(self.training)}
        arguments = [TRAINER_FILE, _TRAINING_PATH, CLASSIFIER_FILE]
        work_tar, limits = to_tar(archive.files), self.train_limits
        with self._execute(arguments, work_tar, inputs, limits) as (report, result):
            if not report.ok:
                return report, None
            try:
                return report, pack_directory(result.work_directory, limits.disk_mb * MEGABYTE)
            except OutputLimitExceeded:
                verdict, message = explain_limit(TRAINER_FILE, LimitType.DISK, limits)
                return replace(report, verdict=verdict, message=message), None

    def test(self, trained_tar: bytes, corpus: Corpus) -> tuple[RunReport, Corpus | None]:
        """Return the report and, if it is ok, `corpus` with the predicted labels."""
        inputs = {_TESTING_PATH: self._serialize_input(corpus.with_labels(None))}
        arguments = [TESTER_FILE, _TESTING_PATH, CLASSIFIER_FILE, str(_RESULT_PATH)]
        with self._execute(arguments, trained_tar, inputs, self.test_limits) as (report, result):
            if report.verdict not in (Verdict.OK, Verdict.CRASHED):
                return report, None
            try:
                reading = self._read_result(result, corpus)
            except InputError as error:
                message = f"The result was refused: {error}"
                failure = replace(report, verdict=Verdict.BAD_RESULT, message=message)
                return failure if report.ok else report, None
        warnings = reading.notes
        if not report.ok:
            warnings += (f"The result was scored, but afterwards {report.message}",)
        return replace(report, verdict=Verdict.OK, message="", warnings=warnings), reading.corpus

    def test_with_unseen_text(
        self, trained_tar: bytes, corpus: Corpus
    ) -> tuple[RunReport, Corpus | None]:
        """Return the result of `test`, or the failure if the tester then fails on unseen text.

        That text has a run of its own. Appended to `corpus`, it would change the labels of a tester
        that uses statistics of the whole file.
        """
        report, predicted = self.test(trained_tar, corpus)
        if not report.ok:
            return report, None
        unseen_report, _ = self.test(trained_tar, generate_unseen_text(self.training))
        if unseen_report.ok:
            return report, predicted
        message = f"{_UNSEEN_TEXT_FAILURE}\n{unseen_report.message}"
        return replace(unseen_report, message=message), None

    def _read_result(self, result: ProcessResult, corpus: Corpus) -> formats.ParsedCorpus:
        path = result.temp_directory / _RESULT_PATH.name
        try:
            content = read_output_file(path, formats.get_max_result_bytes(corpus))
        except OutputLimitExceeded:
            raise InputError(
                f"it is far larger than {corpus.token_count:,} (token, label) pairs need"
            ) from None
        if content is None:
            raise InputError(f"{TESTER_FILE} wrote no file at the path given as its third argument")
        return formats.read_result(content, corpus, self.labels)

    @contextmanager
    def _execute(
        self, arguments: Sequence[str], work_tar: bytes, inputs: Mapping[str, bytes], limits: Limits
    ) -> Iterator[tuple[RunReport, ProcessResult]]:
        for is_last_attempt in (False, True):
            with self.launch(
                arguments,
                environment=self.environment,
                limits=limits,
                work_tar=work_tar,
                inputs=inputs,
                checkpoint=self.checkpoint,
            ) as result:
                # An overloaded machine can cause a wall-clock timeout in a correct program.
                if result.is_starved and not is_last_attempt:
                    continue
                verdict, message = diagnose(arguments[0], result, limits, self.environment)
                usage = result.cpu_seconds, result.memory_mb
                report = RunReport(verdict, message, (), result.log, *usage, result.is_starved)
                yield report, result
                return

    def _serialize_input(self, corpus: Corpus) -> bytes:
        """Return `corpus` as a pickle, with placeholder POS tags if the training set has none."""
        if self.training.pos is None:
            corpus = replace(
                corpus, pos=Column.from_strings([_PLACEHOLDER_POS] * corpus.token_count)
            )
        return formats.write(corpus, "pickle")
