"""Two alternatives to AE-DenseNet, each with a ridge classifier. Prints their predictions for each fold as JSON."""

import json
import sys

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def volts(paths):
    return np.concatenate([file["waveforms"] * file["volts_per_count"] for file in map(np.load, paths)])


def ridge(features, labels, unseen):
    model = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-3, 5, 17), class_weight="balanced"))
    return model.fit(features, labels).predict(unseen).tolist()


def log_spectrum(train, labels, test):
    def spectra(waveforms):
        return np.log(np.abs(np.fft.rfft(waveforms)[:, 1:]) + 1e-12)

    return ridge(spectra(train), labels, spectra(test))


def mini_rocket(train, labels, test):
    def standardised(waveforms):
        centred = waveforms - waveforms.mean(1, keepdims=True)
        return (centred / centred.std(1, keepdims=True))[:, None].astype(np.float32)

    rocket = MiniRocket(random_state=1).fit(standardised(train))
    return ridge(rocket.transform(standardised(train)), labels, rocket.transform(standardised(test)))


method = {"log-spectrum": log_spectrum, "minirocket": mini_rocket}[sys.argv[1]]
predictions = []
for fold in json.load(sys.stdin):
    known = [label is not None for label in fold["labels"]]
    labels = [label for label in fold["labels"] if label is not None]
    predictions.append(method(volts(fold["train"])[known], labels, volts(fold["test"])))
print(json.dumps(predictions))
