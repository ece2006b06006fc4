"""Counters that every process adds to, so that any of them can report the whole deployment."""

from django.db import models


class Tally(models.Model):
    # Its name and the values of its labels, as JSON.
    series = models.TextField(primary_key=True)
    value = models.FloatField()
