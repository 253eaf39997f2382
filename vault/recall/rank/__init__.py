"""Scoring how well each entry answers a query."""
