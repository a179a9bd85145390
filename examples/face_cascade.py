"""Finds faces by an attentional cascade over rectangle features. Needs scikit-image.

Its bundled `lfw_subset` has 100 faces from Labeled Faces in the Wild, and 100 other patches.
"""

from itertools import product

import numpy as np
import pandas as pd
from skimage.data import lfw_subset

import relearn

# The signs of neighbouring rectangles of one size.
PATTERNS = {
    "left - right": [[1, -1]],
    "top - bottom": [[1], [-1]],
    "sides - middle": [[1, -2, 1]],
    "ends - middle": [[1], [-2], [1]],
    "diagonals": [[1, -1], [-1, 1]],
}


def rectangle_features(images):
    """In an integral image, any rectangle's sum takes four look-ups."""
    images = images / (images.std(axis=(1, 2), keepdims=True) + 1e-3)
    integral = np.pad(images.cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))
    side, features = images.shape[1], {}
    for (name, signs), height, width in product(PATTERNS.items(), (2, 4, 8), (2, 4, 8)):
        rows, columns = height * len(signs), width * len(signs[0])
        for top, left in product(range(0, side - rows + 1, 3), range(0, side - columns + 1, 3)):
            corners = integral[:, top : top + rows + 1 : height, left : left + columns + 1 : width]
            sums = np.diff(np.diff(corners, axis=1), axis=2)
            features[f"{name}, {columns}x{rows} at ({left},{top})"] = (sums * signs).sum((1, 2))
    return pd.DataFrame(features)


X, is_face = rectangle_features(lfw_subset()), np.arange(200) < 100
cascade = relearn.Cascade().fit(X, is_face)
print(f"From {X.shape[1]:,} features:\n{cascade}\n")
print(relearn.cv(cascade, X, is_face, folds=5))
