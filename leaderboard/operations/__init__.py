"""Site operations: health checks, alerts, the job queue, backups and cleanup."""
