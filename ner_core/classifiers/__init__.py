"""The built-in classifiers: `learners.learner(name).fit(corpus)`, and `models.load(data)`.

Only the learners import scikit-learn. The catalogue, the models and the votes need numpy alone.
"""
