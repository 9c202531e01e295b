"""Search a corpus, and get the training set and its index."""

from functools import cached_property, lru_cache

from django.http import Http404

from leaderboard.assignments.models import Assignment, DataSplit, StaffData
from leaderboard.common import storage
from ner_core.concordance import Concordance, Matches
from ner_core.packing import unpack_corpus
from ner_core.suggestions import EntitySuggester
from ner_core.tokenising import Conventions, tokenise

_MAX_QUERY_LENGTH = 200


class CorpusIndex(Concordance):
    """A concordance, with its corpus's tokenisation conventions and entity suggester."""

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.of(self.corpus)

    @cached_property
    def suggester(self) -> EntitySuggester:
        return EntitySuggester(self)

    def search_text(self, query: str, label: str = "") -> Matches:
        """Search for `query` as typed, or else tokenised like the corpus, to find "mayor's"."""
        query = query[:_MAX_QUERY_LENGTH]
        matches = self.search(query.split(), label or None)
        if query.strip() and not matches.tally:
            sentences = tokenise(query, self.conventions)
            if tokens := [token for sentence in sentences for token in sentence]:
                return self.search(tokens, label or None)
        return matches


def get_training_set_or_404(assignment: Assignment) -> StaffData:
    """Return the training set, which members cannot see until staff have set up the data."""
    if not assignment.labels:
        raise Http404
    return assignment.get_data(DataSplit.TRAINING)


def get_corpus_index(training: StaffData) -> CorpusIndex:
    """Return the index of `training`, cached per process, since a stored file never changes."""
    return _load_index(training.corpus_file)


@lru_cache(maxsize=4)
def _load_index(corpus_file: str) -> CorpusIndex:
    return CorpusIndex(unpack_corpus(storage.load_file(corpus_file)))
