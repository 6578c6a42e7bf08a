"""Logistic regression on hit features. Prints, for each window, the pooled probabilities at every test hit as JSON."""

import json
import sys

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def features(hits):
    return [
        [hit["amplitudeDb"], hit["peakFrequencyHz"], np.log(hit["energyEu"])]
        + [np.log1p(hit[name]) for name in ("durationUs", "riseTimeUs", "counts")]
        for hit in hits
    ]


def running_mean(rows, window):
    return [rows[max(0, end - window) : end].mean(0).tolist() for end in range(1, len(rows) + 1)]


coupons = []
for fold in json.load(sys.stdin):
    known = [hit for coupon in fold["train"] for hit in coupon if hit["label"] is not None]
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    model.fit(features(known), [hit["label"] for hit in known])
    coupons += [model.predict_proba(features(coupon)) for coupon in fold["test"]]
windows = map(int, sys.argv[1:])
print(json.dumps([[row for rows in coupons for row in running_mean(rows, window)] for window in windows]))
