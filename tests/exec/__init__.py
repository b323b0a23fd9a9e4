"""Tests of `stage exec`."""
