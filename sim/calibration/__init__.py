"""Calibration against tables measured from replays: fitting the computer players, and reporting errors."""
