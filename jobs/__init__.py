"""Resumable background work. The queue is in the database and our own threads run it. Celery only wakes them."""
