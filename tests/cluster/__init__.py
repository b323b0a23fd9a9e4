"""Tests of the readers of quota reports."""
