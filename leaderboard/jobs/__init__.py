"""The job queue. A job row is the source of truth; a Celery message only notifies a worker."""
