"""Usage: python tester.py TESTING_DATA CLASSIFIER RESULT"""

import pickle
import sys
from pathlib import Path

from features import token_features

testing_path, classifier_path, result_path = map(Path, sys.argv[1:])

# A list of sentences, each a list of (token, pos).
sentences = pickle.loads(testing_path.read_bytes())
classifier = pickle.loads(classifier_path.read_bytes())
features = [token_features(sentence, i) for sentence in sentences for i in range(len(sentence))]
labels = iter(classifier.predict(features).tolist())

# The same sentences, each a list of (token, label).
result = [[(token[0], next(labels)) for token in sentence] for sentence in sentences]
result_path.write_bytes(pickle.dumps(result))
