"""The experiments of the two papers. Needs the `studies` extra; the daemon never imports it.

Where we differ from the first paper:

- It has a filter for each class (Tables 4 and 9). Ours is for each sensor: a live system knows no class.
- It splits overlapping windows at random, so test and training share samples and noise. We split in time or
  by recording.
- Eq. 6 to 9 are in closed form: with tau = 0 the iteration converges to a fixed gain.
- Eq. 11 lacks a square root. We use Pearson's correlation.
- Noise alone earns Eq. 12's kurtosis, so its search hardly filters. We count only what is beyond noise.
- Eq. 17 is reported with both signs. The printed one is the better, and the default.
- Eq. 19 adds 0.1 for 1, as its text says. In Eq. 20, T = 2 TF and at most 1, since 0.3 C2 is above 1.
- CWRU's record 97 is resampled from 48 kHz, its true rate, and so yields fewer windows.
- Its CNN and VMD are not described. Ours are one branch of the MRCNN with dense layers, and 4 modes at a
  penalty of 2000.
- Each Paderborn record of an index is a class, where it has six bearings, so those levels do not compare.

And from the second:

- Eq. 4 has 1 + alpha (f - centre)^2 for its 2 alpha, so that penalties compare with vmdrs-py's.
- Eq. 5 holds all modes' change against the signal, so that an empty mode cannot hold up the stop.
- The correlation limit is 0.1 for its 1, which no correlation exceeds.
- It gives no fitness for the genetic search, and picks basis and rule by the clean signal. We use the
  estimated error for all three.
- Roles, weights and level also follow the estimated error, which is several dB better in strong noise. Its
  entropy rule for the level depends on the signal's unit.
- It defines neither the semi-soft threshold nor the 30 features. Ours are a straight ramp between Eq. 8's
  two thresholds, and the customary features.
- Its "coloured" noise is taken to be the first difference of white noise.
- It picks the folds' seed by test accuracy. We fix the seed and give the mean over folds.

GWO, WOA and PSO come from pyVolutionary, EMD and EEMD from PyEMD, DTW from dtaidistance, ResNet-34 from
torchvision, and PCA, KNN, the tree and t-SNE from scikit-learn.
"""
