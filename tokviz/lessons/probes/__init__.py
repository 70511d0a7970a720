"""Measurements that only the lessons make. Importing one loads torch."""
