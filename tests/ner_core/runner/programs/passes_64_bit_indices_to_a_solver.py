"""
roles = ["trainer"]
verdict = "crashed"
message = "Pass the matrix through scipy.sparse.coo_matrix"
"""

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

matrix = DictVectorizer().fit_transform([{"word": "Mayor"}, {"word": "bridge"}])
LogisticRegression(solver="saga").fit(matrix, ["TITLE", "O"])
