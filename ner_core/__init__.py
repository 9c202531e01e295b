"""Corpora, formats, scoring, classifiers and the sandbox, independent of Django and Celery."""
