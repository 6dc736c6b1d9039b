"""Resumable background work. The database is the truth; Celery only wakes a worker."""
