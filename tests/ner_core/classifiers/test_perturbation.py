import pytest

from leaderboard.demo.content import DATASET_NAMES, get_dataset_file
from ner_core import formats
from ner_core.classifiers.learners import learner
from ner_core.classifiers.models import load
from ner_core.classifiers.perturbation import MAX_F1_CHANGE, compute_f1_change, perturb_model
from ner_core.corpus import join_corpora
from ner_core.scoring import score

SECRETS = ["0123456789abcdef" * 2, "fedcba9876543210" * 2]


@pytest.mark.parametrize(
    "name", ["reference", "plain", "m19", "svm-iobes-backward", "bagged-plain"]
)
def test_secrets_give_distinct_models_within_the_f1_bound(
    name, small_corpus, in_domain, out_of_domain
):
    model, test_corpora = learner(name).fit(small_corpus), [in_domain, out_of_domain]
    serialised = [perturb_model(model, secret, test_corpora).to_bytes() for secret in SECRETS]
    assert len({model.to_bytes(), *serialised}) == 1 + len(SECRETS)
    for perturbed_model in map(load, serialised):
        for corpus in test_corpora:
            scores = (score(corpus, m.predict(corpus)) for m in (model, perturbed_model))
            assert compute_f1_change(*scores) <= MAX_F1_CHANGE


@pytest.mark.parametrize("name", ["reference", "plain", "svm-iob2-forward"])
def test_a_secret_changes_demo_predictions(name, training, in_domain, out_of_domain):
    model, test_corpora = learner(name).fit(training), [in_domain, out_of_domain]
    perturbed_model = perturb_model(model, SECRETS[0], test_corpora)
    assert perturbed_model.to_bytes() == perturb_model(model, SECRETS[0], test_corpora).to_bytes()
    datasets = [
        formats.read(get_dataset_file(domain, index)).corpus
        for domain, names in DATASET_NAMES.items()
        for index in range(len(names))
    ]
    assert sum(perturbed_model.predict(corpus) != model.predict(corpus) for corpus in datasets) >= 4
    combined = join_corpora(datasets)
    scores = (score(combined, m.predict(combined)) for m in (model, perturbed_model))
    original_f1, perturbed_f1 = (result.token.f1 for result in scores)
    assert perturbed_f1 >= original_f1 - MAX_F1_CHANGE
