"""Train the POS tagger. Separate from `pos_tagging`, so that pages do not import the trainer."""

from leaderboard.assignments.models import DataSplit, StaffData
from leaderboard.assignments.services.training import TrainingRefusedError, run_training
from leaderboard.common import storage
from leaderboard.datasets.models import PosTagger
from leaderboard.jobs.claims import Claim
from ner_core.classifiers.catalogue import POS_CLASSIFIER
from ner_core.classifiers.training_process import TrainingRequest
from ner_core.errors import InputError


def train_pos_tagger(claim: Claim) -> None:
    training = claim.assignment.get_data(DataSplit.TRAINING)
    is_trained = PosTagger.objects.filter(training=training).exists()
    if is_trained or not training.corpus_file or not training.has_pos:
        return
    try:
        result = run_training(claim, TrainingRequest(POS_CLASSIFIER, training.corpus))
    except TrainingRefusedError as error:
        with claim.finish_atomically():
            StaffData.objects.filter(pk=training.pk).update(pos_tagger_problem=str(error))
        return
    except InputError:
        return  # Every token has the same tag, so no tagger is needed.
    with storage.save_with_rollback("pos-taggers", result.model) as name, claim.finish_atomically():
        PosTagger.objects.create(training=training, model_file=name)
