"""Queues and sends mail."""
