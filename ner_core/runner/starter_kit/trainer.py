"""Usage: python trainer.py TRAINING_DATA CLASSIFIER"""

import pickle
import sys
from pathlib import Path

from features import token_features
from scipy.sparse import coo_matrix
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

training_path, classifier_path = map(Path, sys.argv[1:])

# A list of sentences, each a list of (token, pos, label).
sentences = pickle.loads(training_path.read_bytes())
features = [token_features(sentence, i) for sentence in sentences for i in range(len(sentence))]
labels = [label for sentence in sentences for _, _, label in sentence]

classifier = make_pipeline(
    DictVectorizer(),
    # This narrows the matrix's indices to 32 bits, which several solvers and the SVMs require.
    FunctionTransformer(coo_matrix, accept_sparse=True),
    LogisticRegression(max_iter=1000),
)
classifier.fit(features, labels)
classifier_path.write_bytes(pickle.dumps(classifier))
