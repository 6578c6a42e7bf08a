"""A source's position from its arrival times, by SciPy's least squares."""

import numpy as np
from peer import serve
from scipy.optimize import least_squares


def locate(sensors, delays_us, speed_mps):
    sensors, paths = np.array(sensors), np.array(delays_us) * speed_mps / 1e6

    def misfits(unknowns):
        return np.linalg.norm(sensors - unknowns[:2], axis=1) - unknowns[2] - paths

    return least_squares(misfits, [*sensors.mean(axis=0), 0]).x[:2].tolist()


serve(locate)
