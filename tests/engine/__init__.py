"""Tests of the engine through the program, against real servers."""
